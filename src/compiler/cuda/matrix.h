#pragma once

#include "compiler/cuda/members.h"

namespace ingot::cuda {

/// Whether lowerMatrixProducts will have a use for Kernel::permutesLanes.
bool usesTensorCores(const Kernel& kernel);

/// Replaces the matrix products among `collectives`, and removes them from it.
void lowerMatrixProducts(const Kernel& kernel, Collectives& collectives);

} // namespace ingot::cuda
