#pragma once

#include "compiler/cuda/kernel.h"

namespace ingot::cuda {

/// Adds SIMD-group barriers where lanes may talk through threadgroup memory with none between them.
void keepLockStep(const Kernel& kernel);

} // namespace ingot::cuda
