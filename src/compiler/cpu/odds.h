#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/ProfDataUtils.h>

#include <optional>

namespace ingot::cpu {

/// The value of a branch's or select's condition, if its weights favour one by more than `odds` to 1.
inline std::optional<bool> likelyOutcome(const llvm::Instruction& choice, uint64_t odds) {
  uint64_t ifTrue = 0;
  uint64_t ifFalse = 0;
  if (!llvm::isa<llvm::BranchInst, llvm::SelectInst>(choice) ||
      !extractBranchWeights(choice, ifTrue, ifFalse) ||
      std::max(ifTrue, ifFalse) <= odds * std::min(ifTrue, ifFalse))
    return std::nullopt;
  return ifTrue > ifFalse;
}

} // namespace ingot::cpu
