#include "runtime/environment.h"

#include "runtime/refuse.h"

#include <charconv>
#include <cstdlib>

namespace ingot::runtime {

std::optional<std::string> environmentText(const char* name) {
  const char* text = std::getenv(name);
  return text && *text ? std::optional<std::string>(text) : std::nullopt;
}

std::optional<uint64_t> environmentNumber(const char* name, uint64_t least, uint64_t most) {
  const std::optional<std::string> text = environmentText(name);
  if (!text)
    return std::nullopt;
  uint64_t value = 0;
  const char* end = text->data() + text->size();
  const auto [stop, error] = std::from_chars(text->data(), end, value);
  if (error != std::errc() || stop != end || value < least || value > most)
    refuse("{} must be a whole number from {} to {}, but is '{}'", name, least, most, *text);
  return value;
}

} // namespace ingot::runtime
