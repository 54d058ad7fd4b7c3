#include "runtime/host.h"

#include <mach-o/dyld.h>

namespace ingot::runtime {

std::filesystem::path executablePath() {
  uint32_t size = 0;
  _NSGetExecutablePath(nullptr, &size);
  std::string path(size, '\0');
  _NSGetExecutablePath(path.data(), &size);
  return std::filesystem::canonical(path.c_str());
}

} // namespace ingot::runtime
