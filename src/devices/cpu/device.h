#pragma once

#include "runtime/device.h"

namespace ingot::cpu {

std::vector<std::unique_ptr<runtime::Device>> discoverDevices();

} // namespace ingot::cpu
