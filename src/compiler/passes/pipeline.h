#pragma once

#include <llvm/ADT/StringRef.h>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace ingot::passes {

/// Runs LLVM passes, spelled as for `opt -passes`. No pass knows of, or introduces, a C library function.
void runPipeline(llvm::Module& module, llvm::StringRef pipelineText, llvm::TargetMachine* machine = nullptr);

} // namespace ingot::passes
