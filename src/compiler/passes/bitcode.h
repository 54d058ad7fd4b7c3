#pragma once

#include <llvm/IR/Module.h>

#include <memory>
#include <string>

namespace ingot::passes {

std::unique_ptr<llvm::Module> readBitcode(llvm::LLVMContext& context, const std::string& bitcode);
std::string writeBitcode(const llvm::Module& module);

/// Erases the declarations and variables that nothing refers to.
void eraseUnusedGlobals(llvm::Module& module);

} // namespace ingot::passes
