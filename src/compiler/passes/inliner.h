#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

namespace llvm {
class Function;
} // namespace llvm

namespace ingot::passes {

struct InliningSteps {
  /// Runs on each function before anything else happens to it.
  llvm::function_ref<void(llvm::Function&)> prepare;
  /// Runs on each function once its callees are in it, and before it goes into its callers.
  llvm::function_ref<void(llvm::Function&)> simplify;
};

/// Inlines every call of a defined function. Refuses recursion, and code that grows without bound.
void inlineEverything(llvm::Function& kernel, const InliningSteps& steps);

} // namespace ingot::passes
