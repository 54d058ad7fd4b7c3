#pragma once

#include "compiler/frontend/repairs.h"

#include <ingot/error.h>

#include <clang/Basic/Diagnostic.h>

namespace ingot::frontend {

void reportError(clang::DiagnosticsEngine& engine, clang::SourceLocation location,
                 const std::string& message);
/// Also silences whatever would follow, and stops templates from being instantiated.
void reportFatalError(clang::DiagnosticsEngine& engine, clang::SourceLocation location,
                      const std::string& message);

/// Gathers Clang's messages, in Metal's words and at the user's own lines.
class DiagnosticLog final : public clang::DiagnosticConsumer {
public:
  explicit DiagnosticLog(Repairs& repairs) : repairs_(repairs) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override;

  /// Empties the log. Throws CompileError if it held an error, and otherwise returns the warnings.
  std::vector<Diagnostic> flush();

private:
  struct Entry {
    Diagnostic diagnostic;
    /// The line of source, and a caret beneath it.
    std::string excerpt;
    bool isInLibrary = false;
  };

  static Entry locate(const clang::SourceManager& sources, clang::SourceLocation location);
  void blameUsersLines();

  Repairs& repairs_;
  std::vector<Entry> entries_;
  bool isClosed_ = false;
};

} // namespace ingot::frontend
