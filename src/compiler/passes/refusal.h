#pragma once

#include <ingot/error.h>
#include <ingot/reflection.h>

namespace ingot::passes {

/// Why a kernel cannot be compiled, thrown by code that does not know the kernel's name.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;

  [[noreturn]] void raiseFor(const KernelInfo& kernel) const {
    const std::string message = "kernel '" + kernel.name + "': " + what();
    throw CompileError("compile: " + message, {Diagnostic{.message = message}});
  }
};

} // namespace ingot::passes
