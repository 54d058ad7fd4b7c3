#include "runtime/host.h"

namespace ingot::runtime {

std::filesystem::path executablePath() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

} // namespace ingot::runtime
