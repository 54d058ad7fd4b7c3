#pragma once

#include "core/program.h"

#include <ingot/options.h>

namespace ingot::metal {

struct Inlined {
  std::string text;
  /// Those that came from the disk, or from CompileOptions::files.
  std::vector<Source> files;
};

/// Apple's run-time compiler has no include path, so every included file that can be found is written into
/// the source, with `#line` directives that keep diagnostics at the user's files.
Inlined inlineIncludes(const Source& source, const CompileOptions& options);

} // namespace ingot::metal
