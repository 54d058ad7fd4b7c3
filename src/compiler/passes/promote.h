#pragma once

#include "compiler/passes/pipeline.h"

#include <llvm/IR/GlobalVariable.h>

namespace ingot::passes {

/// LLVM folds a read outside a constant table to poison, where Metal's result is zero. So the contents of
/// tables are hidden from it while it optimises, and promoteVariables() folds the reads inside instead.
void setTablesHidden(llvm::Module& module, bool isHidden);

/// Folds constants and moves into registers the private variables that are indexed only by constants. A
/// variable that was never written reads as zero.
void promoteVariables(llvm::Function& function, ScalarOptimizer& optimizer);

/// Whether the global stands for a private variable, in an access that is known to miss it.
bool isStandIn(const llvm::GlobalVariable& global);

} // namespace ingot::passes
