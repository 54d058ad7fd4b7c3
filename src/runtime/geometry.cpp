#include "runtime/geometry.h"

#include "runtime/refuse.h"

#include <algorithm>
#include <bit>

namespace ingot::runtime {
namespace {

std::string describe(Size size) {
  return fmt::format("{} x {} x {}", size.x, size.y, size.z);
}

/// Draws on few shapes, since each is compiled separately.
Size chooseThreadgroup(const KernelInfo& kernel, Size threads) {
  if (kernel.requiredThreadsPerThreadgroup)
    return *kernel.requiredThreadsPerThreadgroup;
  // A kernel that looks at its threadgroup gets the largest, as from most Metal hosts.
  const uint64_t budget = kernel.observesThreadgroups ? kernel.maxThreadsPerThreadgroup
                                                      : std::min(kernel.maxThreadsPerThreadgroup, 256u);
  if (threads.y == 1 && threads.z == 1)
    return budget;
  const uint64_t x = std::min({std::bit_ceil(threads.x), uint64_t{simdWidth}, budget});
  const uint64_t y = std::min(std::bit_ceil(threads.y), budget / x);
  const uint64_t z = std::min(std::bit_ceil(threads.z), budget / (x * y));
  return {std::min(std::bit_ceil(threads.x), budget / (y * z)), y, z};
}

void checkGrid(const KernelInfo& kernel, Size threads) {
  uint64_t count = 0;
  if (std::max({threads.x, threads.y, threads.z}) > UINT32_MAX ||
      __builtin_mul_overflow(threads.x * threads.y, threads.z, &count) || count > INT64_MAX)
    refuse("kernel '{}': a grid may have {} threads along an axis and {} in all, but this one has {}",
           kernel.name, UINT32_MAX, INT64_MAX, describe(threads));
}

} // namespace

void checkThreadgroup(const KernelInfo& kernel, Size threadgroup) {
  const uint32_t most = kernel.maxThreadsPerThreadgroup;
  if (std::min({threadgroup.x, threadgroup.y, threadgroup.z}) == 0)
    refuse("kernel '{}': a threadgroup needs at least 1 thread along each axis, but this one has {}",
           kernel.name, describe(threadgroup));
  if (std::max({threadgroup.x, threadgroup.y, threadgroup.z}) > most || threadgroup.count() > most)
    refuse("kernel '{}': a threadgroup may have at most {} threads, but this one has {:.0f} ({})",
           kernel.name, most, double(threadgroup.x) * double(threadgroup.y) * double(threadgroup.z),
           describe(threadgroup));
  if (kernel.requiredThreadsPerThreadgroup && threadgroup != *kernel.requiredThreadsPerThreadgroup)
    refuse("kernel '{}' requires threadgroups of {}, but this one has {}", kernel.name,
           describe(*kernel.requiredThreadsPerThreadgroup), describe(threadgroup));
}

void setGeometry(Launch& launch, const KernelInfo& kernel, const Grid& grid) {
  checkGrid(kernel, grid.size);
  launch.threads = grid.size;
  if (!grid.threadgroup) {
    launch.threadgroup = chooseThreadgroup(kernel, grid.size);
  } else {
    checkThreadgroup(kernel, *grid.threadgroup);
    launch.threadgroup = *grid.threadgroup;
  }
  if (grid.countsThreadgroups) {
    for (size_t axis = 0; axis < 3; ++axis)
      launch.threads[axis] *= launch.threadgroup[axis];
    checkGrid(kernel, launch.threads);
  }
}

} // namespace ingot::runtime
