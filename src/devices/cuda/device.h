#pragma once

#include "devices/portable/generator.h"

namespace ingot::cuda {

/// Throws DeviceError, with the reason, if there are none.
std::vector<std::unique_ptr<runtime::Device>> discoverDevices();

/// Makes PTX, and needs no driver.
const portable::CodeGenerator& compileOnlyGenerator();

} // namespace ingot::cuda
