#pragma once

#include "runtime/device.h"

namespace ingot::cpu {

std::unique_ptr<runtime::Queue> makeQueue();

} // namespace ingot::cpu
