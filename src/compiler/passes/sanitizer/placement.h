#pragma once

#include "compiler/passes/pipeline.h"

#include <llvm/IR/Instruction.h>

namespace ingot::passes {

struct PlacedCheck {
  llvm::Instruction* access;
  /// The instruction that the check comes before.
  llvm::Instruction* place;
};

/// Finds a place for the check of each of `accesses`, which like the result are in the order of the code.
/// May move stores together.
llvm::SmallVector<PlacedCheck>
placeChecks(llvm::Function& kernel, llvm::ArrayRef<llvm::Instruction*> accesses, ScalarOptimizer& optimizer);

} // namespace ingot::passes
