// These throw ArgumentError, with the path and the reason.
#pragma once

#include <string>

namespace ingot::cli {

std::string readFile(const std::string& path);
std::string readStandardInput();
/// Leaves a file that is already there whole if it fails.
void writeFile(const std::string& path, std::string_view bytes);

} // namespace ingot::cli
