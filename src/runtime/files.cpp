#include "runtime/files.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

namespace ingot::runtime {

std::optional<std::string> readFile(const std::string& path) {
  constexpr size_t largestSize = size_t{1} << 30;
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file)
    return std::nullopt;
  std::string bytes;
  std::array<char, 16384> block;
  while (!std::feof(file.get())) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()))
      return std::nullopt;
    if (bytes.size() > largestSize) {
      errno = EFBIG;
      return std::nullopt;
    }
  }
  return bytes;
}

} // namespace ingot::runtime
