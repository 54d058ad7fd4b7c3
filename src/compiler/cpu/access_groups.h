// Finds the loads, or the stores, of one block that lie at constant distances from each other: the fields
// of a struct, the components of a vector, the steps of an unrolled loop. A group needs one bounds check,
// and can move whole runs of memory where its members alone would gather.
#pragma once

#include "compiler/cpu/divergence.h"

#include <llvm/IR/Instructions.h>

namespace ingot::cpu {

struct AccessGroup {
  struct Member {
    llvm::Instruction* instruction = nullptr;
    /// In bytes from the first member, unless `index` wraps.
    int64_t distance = 0;
    /// What this member adds to `index`.
    int64_t indexStep = 0;
  };

  /// In program order, all of one size. Loads happen where the first stands, stores where the last does.
  llvm::SmallVector<Member, 4> members;
  /// The extension in the first member's offset whose narrow operand differs between members and may wrap,
  /// as in `p[i]` and `p[i + 1]`; null if there is none.
  llvm::CastInst* index = nullptr;
  /// The bytes that a step of `index` moves.
  int64_t indexScale = 0;
};

/// Every load and store that has an access and is not atomic is in exactly one group.
std::vector<AccessGroup> groupAccesses(llvm::BasicBlock& block, const Divergence& divergence);

} // namespace ingot::cpu
