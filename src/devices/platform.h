// What differs between a build with Ingot's own compiler and one with Apple's. Each links one platform_*.cpp.
#pragma once

#include "runtime/device.h"

#include <span>

namespace ingot::platform {

struct DeviceFamily {
  std::string_view name;
  /// Throws DeviceError if there is none.
  std::vector<std::unique_ptr<runtime::Device>> (*discover)();
  /// Null if the family's compiler needs the hardware.
  std::unique_ptr<runtime::Device> (*makeCompileOnly)();
};

/// In the order of preference. The last is on every machine that the build runs on.
std::span<const DeviceFamily> deviceFamilies();

} // namespace ingot::platform
