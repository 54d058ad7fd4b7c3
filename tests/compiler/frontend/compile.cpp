#include "compiler/frontend/compile.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

namespace ingot::frontend::test {
namespace {

void optimize(llvm::Module& module) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder;
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(components);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, components, modules);
  builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O1).run(module, modules);
}

std::string print(const std::string& text, const CompileOptions& options, const FunctionConstants& constants,
                  bool isOptimized) {
  const std::string bitcode = TranslationUnit(source(text), options).emit("k", constants).bitcode;
  llvm::LLVMContext context;
  const auto module = llvm::cantFail(llvm::parseBitcodeFile({bitcode, "k"}, context));
  if (isOptimized)
    optimize(*module);
  std::string result;
  llvm::raw_string_ostream(result) << *module;
  return result;
}

} // namespace

Source source(const std::string& text) {
  return {"test.metal", "#include <metal_stdlib>\nusing namespace metal;\n#line 1\n" + text};
}

KernelInfo reflect(const std::string& text, const FunctionConstants& constants) {
  return TranslationUnit(source(text), {}).emit("k", constants).info;
}

std::string emittedText(const std::string& text, const CompileOptions& options,
                        const FunctionConstants& constants) {
  return print(text, options, constants, false);
}

std::string optimizedText(const std::string& text, const FunctionConstants& constants,
                          const CompileOptions& options) {
  return print(text, options, constants, true);
}

std::string errorOf(const std::string& text, const CompileOptions& options,
                    const FunctionConstants& constants) {
  try {
    TranslationUnit unit(source(text), options);
    for (const std::string& name : unit.info().kernelNames)
      unit.emit(name, constants);
    return "";
  } catch (const Error& error) {
    // Without the excerpts of source, in which a test would find its own words.
    const auto* compileError = dynamic_cast<const CompileError*>(&error);
    if (!compileError || compileError->diagnostics().empty())
      return error.what();
    std::string messages;
    for (const Diagnostic& diagnostic : compileError->diagnostics())
      messages += diagnostic.message + "\n";
    return messages;
  }
}

} // namespace ingot::frontend::test
