#pragma once

#include "runtime/allocator.h"

#include <ingot/stream.h>

namespace ingot::runtime {

/// What the runtime keeps for each device.
struct DeviceState {
  explicit DeviceState(Device& device) : allocator(device) {}

  Allocator allocator;
  std::once_flag streamMade;
  Stream stream;
};

} // namespace ingot::runtime
