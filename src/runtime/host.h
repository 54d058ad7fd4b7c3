// What the runtime needs to know of the machine and the build.
#pragma once

#include <ingot/device.h>

#include <filesystem>

namespace ingot::runtime {

/// Defined in host_linux.cpp or host_macos.cpp.
std::filesystem::path executablePath();

/// A device that every machine has, and that is cheap to open. The registry of devices defines this.
ingot::Device standingDevice();

} // namespace ingot::runtime
