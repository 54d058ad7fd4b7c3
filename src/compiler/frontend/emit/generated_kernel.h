#pragma once

#include "compiler/frontend/contents.h"
#include "compiler/frontend/signature.h"

#include <llvm/IR/FMF.h>
#include <llvm/IR/Module.h>

namespace ingot::frontend {

class MslParser;

/// A kernel as Clang generated it, with what later steps need to know of the syntax tree.
struct GeneratedKernel {
  std::unique_ptr<llvm::Module> module;
  llvm::Function* function = nullptr;
  Signature signature;
  /// For each variable that the signature names: a parameter of `function`, or a global if it is used.
  llvm::DenseMap<const clang::VarDecl*, llvm::Value*> values;
  std::vector<std::pair<llvm::GlobalVariable*, const FunctionConstantInfo*>> constants;
  /// The library's arithmetic operators that the user's code calls, and the freedom that all those calls
  /// give.
  std::vector<llvm::Function*> operators;
  llvm::FastMathFlags operatorFlags;
};

/// `kernel` has been instantiated. Throws CompileError.
GeneratedKernel generateKernel(MslParser& parser, clang::FunctionDecl& kernel, const Contents& contents,
                               llvm::LLVMContext& context);

} // namespace ingot::frontend
