#pragma once

#include <llvm/ADT/StringRef.h>

#include <memory>

namespace llvm {
class Function;
class Module;
class TargetMachine;
template <typename, typename...>
class AnalysisManager;
} // namespace llvm

namespace ingot::passes {

/// A fatal error that blames `author`, if the module is invalid.
void verify(const llvm::Module& module, llvm::StringRef author);

/// Runs LLVM passes, spelled as for `opt -passes`. No pass knows of, or introduces, a C library function.
void runPipeline(llvm::Module& module, llvm::StringRef pipelineText, llvm::TargetMachine* machine = nullptr);

/// Runs LLVM's function passes between Ingot's own, knowing that Metal's address spaces do not overlap. The
/// function may be changed freely between calls.
class ScalarOptimizer {
public:
  explicit ScalarOptimizer(const llvm::Module& module);
  ~ScalarOptimizer();

  void run(llvm::Function& function, llvm::StringRef pipelineText);

  /// Analyses that start from nothing and last until the next call.
  llvm::AnalysisManager<llvm::Function>& analyze();

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace ingot::passes
