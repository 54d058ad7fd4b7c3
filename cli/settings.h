// What the commands read from their command lines in the same way.
#pragma once

#include <ingot/ingot.h>

#include <fmt/format.h>

namespace ingot::cli {

template <typename... Values>
[[noreturn]] void fail(fmt::format_string<Values...> format, Values&&... values) {
  throw ArgumentError(fmt::format(format, std::forward<Values>(values)...));
}

/// From NAME or NAME=VALUE.
void addDefine(CompileOptions& options, const std::string& define);

struct CompileSettings {
  CompileOptions options;
  /// NAME or NAME=VALUE.
  std::vector<std::string> defines;
  /// NAME=VALUES or INDEX=VALUES.
  std::vector<std::string> constants;

  Library load(const Device& device, const std::string& file) const;
  FunctionConstants functionConstants() const;
  /// For compiling without running: those given that `library` declares, and 1 for the others.
  FunctionConstants completedConstants(const Library& library) const;
};

/// At any of `separators`, without the spaces around each part.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// Numbers, `true` and `false`, separated by commas, in square brackets or not. Nothing if it is something
/// else.
std::optional<std::vector<ConstantScalar>> parseNumbers(std::string_view text);
/// Whole numbers separated by commas or by `x`. `subject` names them in an error.
std::vector<uint64_t> parseExtents(std::string_view subject, std::string_view text);
/// One to three of those; nothing if `text` is empty.
std::optional<Size> parseSize(std::string_view subject, std::string_view text);

/// Splits NAME=VALUE. The name is empty unless `text` starts with an identifier and `=`.
std::pair<std::string, std::string> splitAssignment(const std::string& text);

const char* describe(Diagnostic::Severity severity);
/// As a compiler prints it.
std::string describe(const Diagnostic& diagnostic);

} // namespace ingot::cli
