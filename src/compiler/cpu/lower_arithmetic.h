#pragma once

#include "compiler/cpu/machine.h"

namespace llvm {
class Function;
}

namespace ingot::cpu {

/// Rewrites the operations that LLVM would take apart lane by lane, or leave to a library, once they were
/// vectors: half and bfloat travel as i16 and compute as float, and saturating conversions become selects.
void lowerArithmetic(llvm::Function& thread, const Isa& isa);

} // namespace ingot::cpu
