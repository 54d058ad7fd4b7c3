#pragma once

#include <optional>
#include <string>

namespace ingot::runtime {

/// All of a file's bytes; nothing, with the reason in errno, if it cannot be read or is over 1 GiB.
std::optional<std::string> readFile(const std::string& path);

} // namespace ingot::runtime
