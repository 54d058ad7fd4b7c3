#pragma once

#include "compiler/cuda/members.h"

namespace ingot::cuda {

/// Replaces the threadgroup and SIMD-group barriers among `collectives`, and removes them from it.
void lowerBarriers(const Kernel& kernel, const Presence& presence, Collectives& collectives);

} // namespace ingot::cuda
