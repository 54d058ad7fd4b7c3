#pragma once

#include "compiler/cuda/kernel.h"

#include <llvm/ADT/DenseSet.h>

namespace ingot::cuda {

/// The blocks at whose end the lanes of one warp may go different ways.
llvm::DenseSet<const llvm::BasicBlock*> divergentBranches(const Kernel& kernel);

} // namespace ingot::cuda
