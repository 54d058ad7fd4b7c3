#include "compiler/passes/pipeline.h"

#include "compiler/passes/primitives.h"

#include <ingot/error.h>

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>

#include <mutex>

using namespace llvm;

namespace ingot::passes {
namespace {

/// Space 0 is left to other analyses, since a pointer there may have been cast from any space.
struct AddressSpaceAliasing : AnalysisInfoMixin<AddressSpaceAliasing> {
  struct Result : AAResultBase {
    Result() = default;

    static unsigned spaceOf(const MemoryLocation& location) {
      const unsigned space = location.Ptr->getType()->getPointerAddressSpace();
      return space != threadSpace ? space
                                  : getUnderlyingObject(location.Ptr)->getType()->getPointerAddressSpace();
    }

    AliasResult alias(const MemoryLocation& a, const MemoryLocation& b, AAQueryInfo&, const Instruction*) {
      const unsigned first = spaceOf(a), second = spaceOf(b);
      return first != second && first != threadSpace && second != threadSpace ? AliasResult::NoAlias
                                                                              : AliasResult::MayAlias;
    }

    ModRefInfo getModRefInfoMask(const MemoryLocation& location, AAQueryInfo&, bool) {
      return spaceOf(location) == constantSpace ? ModRefInfo::NoModRef : ModRefInfo::ModRef;
    }

    bool invalidate(Function&, const PreservedAnalyses&, FunctionAnalysisManager::Invalidator&) {
      return false;
    }
  };

  Result run(Function&, FunctionAnalysisManager&) { return Result(); }

  static inline AnalysisKey Key;
};

/// Turns off what is sound for one thread but not here. These have no pass parameter.
void restrainLlvm() {
  // A load sunk into one branch would come after other lanes' stores in the other branch.
  cl::getRegisteredOptions()["instcombine-code-sinking"]->addOccurrence(0, "", "false");
  // A store made unconditional could be reported as out of bounds.
  cl::getRegisteredOptions()["simplifycfg-hoist-cond-stores"]->addOccurrence(0, "", "false");
}

struct PassEnvironment {
  PassEnvironment(const Module& module, TargetMachine* machine)
      : library(module.getTargetTriple()), builder(machine) {
    static std::once_flag restrained;
    std::call_once(restrained, restrainLlvm);
    library.disableAllFunctions();
    functions.registerPass([&] { return TargetLibraryAnalysis(library); });
  }

  /// Analyses that were registered earlier take precedence.
  void registerStandardAnalyses() {
    builder.registerLoopAnalyses(loops);
    builder.registerFunctionAnalyses(functions);
    builder.registerCGSCCAnalyses(callGraph);
    builder.registerModuleAnalyses(modules);
    builder.crossRegisterProxies(loops, functions, callGraph, modules);
  }

  template <typename PassManager>
  void parse(PassManager& passes, StringRef text) {
    if (llvm::Error error = builder.parsePassPipeline(passes, text))
      throw CompileError("compile: bad pass pipeline: " + toString(std::move(error)));
  }

  TargetLibraryInfoImpl library;
  PassBuilder builder;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraph;
  ModuleAnalysisManager modules;
};

} // namespace

void verify(const Module& module, StringRef author) {
  std::string problems;
  if (raw_string_ostream stream(problems); verifyModule(module, &stream))
    report_fatal_error(author + " made invalid code: " + problems);
}

void runPipeline(Module& module, StringRef pipelineText, TargetMachine* machine) {
  PassEnvironment environment(module, machine);
  environment.registerStandardAnalyses();
  ModulePassManager passes;
  environment.parse(passes, pipelineText);
  passes.run(module, environment.modules);
}

struct ScalarOptimizer::State : PassEnvironment {
  using PassEnvironment::PassEnvironment;
  StringMap<FunctionPassManager> pipelines;
};

ScalarOptimizer::ScalarOptimizer(const Module& module) : state_(std::make_unique<State>(module, nullptr)) {
  state_->functions.registerPass([] { return AddressSpaceAliasing(); });
  state_->functions.registerPass([] {
    AAManager aliasing;
    aliasing.registerFunctionAnalysis<AddressSpaceAliasing>();
    aliasing.registerFunctionAnalysis<BasicAA>();
    return aliasing;
  });
  state_->registerStandardAnalyses();
}

ScalarOptimizer::~ScalarOptimizer() = default;

void ScalarOptimizer::run(Function& function, StringRef pipelineText) {
  const auto [pipeline, isNew] = state_->pipelines.try_emplace(pipelineText);
  if (isNew)
    state_->parse(pipeline->second, pipelineText);
  pipeline->second.run(function, analyze());
  state_->functions.clear();
}

FunctionAnalysisManager& ScalarOptimizer::analyze() {
  state_->functions.clear();
  return state_->functions;
}

} // namespace ingot::passes
