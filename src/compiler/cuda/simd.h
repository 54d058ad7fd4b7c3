#pragma once

#include "compiler/cuda/members.h"

namespace ingot::cuda {

/// Replaces a ballot, shuffle, reduction or scan.
void lowerSimdOperation(const Kernel& kernel, const Collective& collective);

} // namespace ingot::cuda
