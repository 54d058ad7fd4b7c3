#pragma once

#include "core/program.h"

#include <ingot/options.h>

namespace ingot::metal {

/// Apple's run-time compiler has no include path, so every included file that can be found is written into
/// the source, with `#line` directives that keep diagnostics at the user's files.
std::string inlineIncludes(const Source& source, const CompileOptions& options);

} // namespace ingot::metal
