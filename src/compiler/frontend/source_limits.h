// Beyond these, source is refused. docs/language.md states them for users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ingot::frontend::limits {

inline constexpr size_t fileBytes = size_t{64} << 20;
/// All that the preprocessor handles, in directives and macro arguments too.
inline constexpr size_t tokens = 16'000'000;
inline constexpr size_t bracketDepth = 256;
/// Bounds the depth of the syntax tree, which Clang walks recursively.
inline constexpr size_t statementTokens = 32'768;
inline constexpr size_t templateDepth = 1024;
/// For one parse, or for one kernel.
inline constexpr size_t instantiations = 200'000;
/// Reserved, not touched, so that the limits above are reached first.
inline constexpr size_t stackBytes = size_t{512} << 20;

/// Tells whether the stack has grown by half of that since it was made.
class StackGauge {
public:
  bool isLow() const { return start_ > position() + stackBytes / 2; }

private:
  static uintptr_t position() { return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)); }
  uintptr_t start_ = position();
};

} // namespace ingot::frontend::limits
