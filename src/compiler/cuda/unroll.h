#pragma once

#include "compiler/cuda/kernel.h"

namespace llvm {
class TargetMachine;
}

namespace ingot::cuda {

/// Unrolls the loops that gain from having several iterations in one block.
void unrollLoops(const Kernel& kernel, llvm::TargetMachine& machine);

} // namespace ingot::cuda
