#pragma once

#include <ingot/reflection.h>

namespace llvm {
class Function;
}

namespace ingot::passes {

/// Fills in what only the code can tell: reads and writes, threadgroup memory, whether it observes
/// threadgroups and whether it follows addresses. Everything must have been inlined.
void describeUsage(llvm::Function& kernel, KernelInfo& info);

} // namespace ingot::passes
