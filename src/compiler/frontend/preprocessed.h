#pragma once

#include <ingot/error.h>

namespace ingot::frontend {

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

} // namespace ingot::frontend
