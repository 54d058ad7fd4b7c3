#pragma once

#include <string_view>
#include <vector>

namespace ingot::frontend {

/// The components that a name such as "zyx" or "ba" selects; none if it is no swizzle.
inline std::vector<size_t> swizzleComponents(std::string_view name) {
  std::vector<size_t> components;
  for (const std::string_view letters : {"xyzw", "rgba"})
    if (name.size() <= letters.size() && name.find_first_not_of(letters) == std::string_view::npos)
      for (const char letter : name)
        components.push_back(letters.find(letter));
  return components;
}

} // namespace ingot::frontend
