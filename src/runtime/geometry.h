#pragma once

#include "core/arithmetic.h"
#include "runtime/launch.h"

#include <ingot/grid.h>

namespace ingot::runtime {

/// Throws ArgumentError unless the kernel can run in threadgroups of this size.
void checkThreadgroup(const KernelInfo& kernel, Size threadgroup);

/// Validates a grid that is not empty, and sets the launch's threads and threadgroup from it.
void setGeometry(Launch& launch, const KernelInfo& kernel, const Grid& grid);

/// The number of threadgroups along each axis.
inline Size threadgroupCounts(const Launch& launch) {
  Size counts;
  for (size_t axis = 0; axis < 3; ++axis)
    counts[axis] = divideRoundingUp(uint32_t(launch.threads[axis]), uint32_t(launch.threadgroup[axis]));
  return counts;
}

/// The axes along which the last threadgroup is smaller.
inline std::array<bool, 3> raggedAxes(const Launch& launch) {
  std::array<bool, 3> ragged{};
  for (size_t axis = 0; axis < 3; ++axis)
    ragged[axis] = uint32_t(launch.threads[axis]) % uint32_t(launch.threadgroup[axis]) != 0;
  return ragged;
}

} // namespace ingot::runtime
