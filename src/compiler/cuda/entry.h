#pragma once

#include "compiler/cuda/kernel.h"

namespace ingot::cuda {

/// Folds the facts that fix a value of the launch block.
void applyFacts(const Kernel& kernel);

/// Replaces the primitives that are left, and moves the body into a function with a CUDA kernel's signature.
/// That is the end of `kernel.function`.
void buildEntry(const Kernel& kernel);

} // namespace ingot::cuda
