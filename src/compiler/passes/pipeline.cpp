#include "compiler/passes/pipeline.h"

#include <ingot/error.h>

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

using namespace llvm;

namespace ingot::passes {

void runPipeline(Module& module, StringRef pipelineText, TargetMachine* machine) {
  TargetLibraryInfoImpl library(module.getTargetTriple());
  library.disableAllFunctions();

  PassBuilder builder(machine);
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraph;
  ModuleAnalysisManager modules;
  functions.registerPass([&] { return TargetLibraryAnalysis(library); });
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);

  ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipelineText))
    throw CompileError("compile: bad pass pipeline: " + toString(std::move(error)));
  passes.run(module, modules);
}

} // namespace ingot::passes
