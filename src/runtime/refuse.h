#pragma once

#include <ingot/error.h>

#include <fmt/format.h>

namespace ingot::runtime {

/// Throws ArgumentError, keeping the formatting out of the caller's fast path.
template <typename... Values>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(fmt::format_string<const Values&...> format,
                                                   const Values&... values) {
  throw ArgumentError(fmt::format(format, values...));
}

} // namespace ingot::runtime
