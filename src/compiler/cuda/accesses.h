#pragma once

#include "compiler/cuda/kernel.h"

namespace ingot::cuda {

/// Replaces every `__ingot_access` with its checks. Returns Compiled::storeUnit.
uint32_t lowerAccesses(const Kernel& kernel);

} // namespace ingot::cuda
