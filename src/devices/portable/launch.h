#pragma once

#include "devices/portable/generator.h"

namespace ingot::portable {

/// Fills the `executable.layout.size` bytes at `block`, padding included. Returns its header, in which the
/// device must still set `launch`, `fault` and `resources`.
LaunchHeader& writeLaunchBlock(const runtime::Launch& launch, const Executable& executable, std::byte* block);

/// What a wait raises for a store that was dropped.
KernelError faultError(const Fault& fault, const Executable& executable);

} // namespace ingot::portable
