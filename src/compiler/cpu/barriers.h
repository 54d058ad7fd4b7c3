// Where the SIMD-groups of a threadgroup take turns.
#pragma once

#include "compiler/cpu/simdgroup.h"

namespace ingot::cpu {

enum class Turns {
  /// Each SIMD-group runs to its end.
  None,
  /// All SIMD-groups provably meet the same barriers in the same order.
  InStep,
  /// They may be at different barriers, have returned, or spin on one another.
  Independent,
};

/// Weakens barriers that no other SIMD-group takes part in, and makes a loop that may spin on another
/// SIMD-group yield to it. With `forgivesRaces`, it adds the turns that a common race needs to go as on
/// a GPU. Needs normalised control flow.
Turns arrangeTurns(llvm::Function& thread, const Geometry& geometry, bool forgivesRaces);

/// A yield is a barrier that waits for nobody.
bool isYield(const llvm::CallInst& barrier);

} // namespace ingot::cpu
