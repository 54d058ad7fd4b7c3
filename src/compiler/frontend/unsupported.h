// The parts of Metal that Ingot leaves out. Source that reaches for one gets a single message that says so.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace clang {
class Diagnostic;
}

namespace ingot::frontend {

/// The message for a header, attribute, keyword or type that belongs to such a part.
std::optional<std::string> explainUnsupported(std::string_view name);

/// The same for an error about a name or header that Clang does not know.
std::optional<std::string> explainUnknownName(const clang::Diagnostic& diagnostic);

} // namespace ingot::frontend
