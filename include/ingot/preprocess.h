#pragma once

#include <ingot/error.h>
#include <ingot/options.h>

#include <string_view>

namespace ingot {

struct PreprocessOptions {
  bool lineMarkers = true;
  bool comments = false;
};

struct Include {
  /// 1 if the source itself includes the file.
  unsigned depth = 1;
  std::string path;
};

struct Preprocessed {
  std::string text;
  std::vector<Diagnostic> warnings;
  /// The user's files, in the order in which they were entered.
  std::vector<Include> includes;
};

/// Expands includes and macros, into source that compiles to the same kernels. Throws CompileError.
INGOT_API Preprocessed preprocess(std::string_view source, const CompileOptions& options = {},
                                  std::string_view path = "source.metal",
                                  const PreprocessOptions& style = {});

} // namespace ingot
