#pragma once

#include "core/program.h"

#include <ingot/options.h>

#include <llvm/IR/Module.h>

#include <memory>

namespace ingot::passes {

/// A kernel in the specialised form of docs/architecture.md.
struct Specialized {
  std::unique_ptr<llvm::Module> module;
  llvm::Function* kernel = nullptr;
  /// What the `object` of an access refers to; becomes MachineCode::objectNames.
  std::vector<std::string> objectNames;
  SanitizerTables sanitizerTables;
};

/// What the shared passes need to know of a target.
struct Tuning {
  /// The value of `__ingot_has_approximations()`.
  bool hasApproximations = false;
  /// Instructions that a fully unrolled loop may grow to when that frees no private array.
  unsigned unrollBudget = 150;
  /// Loads from buffers keep their checks when the user asks for none, because the target gains from them.
  bool alwaysChecksBufferLoads = false;
};

/// Call it under guarded().
Specialized specialize(llvm::LLVMContext& context, const PortableKernel& kernel, const Variant& variant,
                       const CompileOptions& options, const Tuning& tuning);

} // namespace ingot::passes
