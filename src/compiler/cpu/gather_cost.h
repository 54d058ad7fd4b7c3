#pragma once

#include "compiler/cpu/divergence.h"
#include "compiler/passes/access.h"

#include <llvm/Analysis/LoopInfo.h>

namespace ingot::cpu {

/// What one iteration of a loop does as vectors.
struct GatherCost {
  size_t gathers = 0;
  /// The accesses that gather only if their guard fails.
  size_t bets = 0;
  size_t operations = 0;
};

inline GatherCost gatherCostOf(const llvm::Loop& loop, const Divergence& divergence) {
  using namespace llvm;
  GatherCost cost;
  for (BasicBlock* block : loop.blocks()) {
    for (Instruction& instruction : *block) {
      if (const auto access = passes::accessOf(instruction)) {
        const Shape shape = divergence.shapeOf(access->offset);
        cost.gathers += shape.isVarying();
        cost.bets += !shape.isVarying() && shape.isGuarded();
      } else {
        cost.operations +=
            !isa<PHINode, CastInst, BranchInst>(instruction) && !divergence.isUniform(&instruction);
      }
    }
  }
  return cost;
}

} // namespace ingot::cpu
