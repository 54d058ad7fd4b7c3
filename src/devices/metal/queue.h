#pragma once

#include "devices/metal/apple.h"
#include "runtime/device.h"

namespace ingot::metal {

std::unique_ptr<runtime::Queue> makeQueue(NS::SharedPtr<MTL::CommandQueue> native);

} // namespace ingot::metal
