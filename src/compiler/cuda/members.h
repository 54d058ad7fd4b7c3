#pragma once

#include "compiler/cuda/positions.h"

#include <vector>

namespace ingot::cuda {

/// A barrier or SIMD-group operation, with the lanes that control flow brings to it.
struct Collective {
  llvm::CallInst* call;
  /// i32: those lanes, and perhaps some that have exited. The constant allLanes wherever that is provable.
  llvm::Value* members;
  /// Whether all 32 lanes are known to take part.
  bool isComplete;
};

struct Collectives {
  /// In order within each block.
  std::vector<Collective> calls;
  /// Some lanes of a warp may skip a threadgroup barrier that others reach. If so, all lanes of a warp leave
  /// the kernel together, and no two parts of a warp are ever at barriers at once.
  bool hasPartialBarriers = false;
};

/// Adds the code that keeps track of members, and restructures control flow if that needs it.
Collectives resolveMembers(const Kernel& kernel, const Presence& presence);

} // namespace ingot::cuda
