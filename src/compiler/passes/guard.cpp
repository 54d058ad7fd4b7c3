#include "compiler/passes/guard.h"

#include <ingot/error.h>

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/SaveAndRestore.h>

#include <csetjmp>
#include <mutex>

namespace ingot::passes {
namespace {

struct Guard {
  std::unique_ptr<llvm::LLVMContext> context = std::make_unique<llvm::LLVMContext>();
  std::string firstError;
  std::jmp_buf escape{};
};

thread_local Guard* currentGuard = nullptr;

[[noreturn]] void raise(const std::string& reason) {
  throw CompileError("compile: LLVM failed: " + reason);
}

void onFatalError(void*, const char* reason, bool) {
  if (!currentGuard)
    raise(reason);
  currentGuard->firstError = reason;
  std::longjmp(currentGuard->escape, 1);
}

void onDiagnostic(const llvm::DiagnosticInfo* diagnostic, void* guard) {
  std::string& firstError = static_cast<Guard*>(guard)->firstError;
  if (diagnostic->getSeverity() != llvm::DS_Error || !firstError.empty())
    return;
  llvm::raw_string_ostream stream(firstError);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

} // namespace

void runGuarded(llvm::function_ref<void(llvm::LLVMContext&)> work) {
  static std::once_flag installed;
  std::call_once(installed, [] { llvm::install_fatal_error_handler(onFatalError); });

  const auto guard = std::make_unique<Guard>();
  const llvm::SaveAndRestore scope(currentGuard, guard.get());
  guard->context->setDiagnosticHandlerCallBack(onDiagnostic, guard.get());
  if (setjmp(guard->escape) == 0)
    work(*guard->context);
  else
    std::ignore = guard->context.release(); // It still points into the abandoned stack frames.
  if (!guard->firstError.empty())
    raise(guard->firstError);
}

} // namespace ingot::passes
