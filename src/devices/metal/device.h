// Apple's GPUs, through Apple's own compiler and runtime.
#pragma once

#include "runtime/device.h"

namespace ingot::metal {

/// Throws DeviceError if there is none.
std::vector<std::unique_ptr<runtime::Device>> discoverDevices();

} // namespace ingot::metal
