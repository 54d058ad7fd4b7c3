#pragma once

#include "compiler/cuda/kernel.h"

namespace ingot::cuda {

/// CUDA launches only full blocks, so a threadgroup may have threads that Metal would not have started.
struct Presence {
  llvm::Value* exists() const { return marker->getArgOperand(0); }
  /// i32: how many threads exist.
  llvm::Value* count() const { return marker->getArgOperand(1); }

  /// Holds the place in the entry block, before anything else that has an effect, where absent threads leave.
  llvm::CallInst* marker;
  /// Whether every warp is known to have either all of its threads or none.
  bool hasWholeWarps;
};

/// Replaces the primitives that say where a thread is.
Presence lowerPositions(const Kernel& kernel);

/// Makes the threads that do not exist exit. The analysis of lanes comes first, and need not know of them.
void dismissAbsentThreads(const Presence& presence);

} // namespace ingot::cuda
