#pragma once

#include "compiler/cuda/alignment.h"

namespace ingot::cuda {

/// For a load, the i1 without which it must not happen.
using LoadConditions = llvm::DenseMap<const llvm::Instruction*, llvm::Value*>;

/// Removes the branches around small blocks that do nothing but one checked, aligned load.
LoadConditions flattenConditionalLoads(const Kernel& kernel, Alignments& alignments);

} // namespace ingot::cuda
