#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ingot::runtime {

/// An empty variable counts as unset.
std::optional<std::string> environmentText(const char* name);
/// Throws ArgumentError unless it is a whole number from `least` to `most`.
std::optional<uint64_t> environmentNumber(const char* name, uint64_t least, uint64_t most);

inline bool sanitizesEverything() {
  return environmentNumber("INGOT_SANITIZE", 0, 1) == 1;
}

} // namespace ingot::runtime
