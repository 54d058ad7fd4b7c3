#pragma once

#include "core/program.h"

#include <ingot/options.h>
#include <ingot/preprocess.h>

#include <memory>

namespace ingot::frontend {

/// A parsed source file, from which kernels are emitted on demand. Safe to use from several threads.
class TranslationUnit {
public:
  /// Throws CompileError for every error outside an uninstantiated template.
  TranslationUnit(const Source& source, const CompileOptions& options);
  ~TranslationUnit();

  const LibraryInfo& info() const;

  /// Instantiates one kernel and applies its function constants. The result is as Clang left it: it goes
  /// through passes::makePortable next.
  PortableKernel emit(const std::string& kernelName, const FunctionConstants& constants);

private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Expands includes and macros, into source that compiles to the same kernels. Throws CompileError.
Preprocessed preprocess(const Source& source, const CompileOptions& options,
                        const PreprocessOptions& style = {});

} // namespace ingot::frontend
