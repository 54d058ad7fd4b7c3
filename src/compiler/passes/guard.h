#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>
#include <type_traits>

namespace llvm {
class LLVMContext;
}

namespace ingot::passes {

void runGuarded(llvm::function_ref<void(llvm::LLVMContext&)> work);

/// Returns `work(context)` for a new context, turning LLVM's fatal errors and error diagnostics into a
/// CompileError. LLVM cannot be unwound, so a fatal error abandons `work` and leaks the context: take no
/// lock inside, and return nothing that refers to the context.
template <typename Work>
auto guarded(Work&& work) {
  std::optional<std::invoke_result_t<Work, llvm::LLVMContext&>> result;
  runGuarded([&](llvm::LLVMContext& context) { result.emplace(work(context)); });
  return std::move(*result);
}

} // namespace ingot::passes
