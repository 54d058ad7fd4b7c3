#include "runtime/device.h"

#include "runtime/device_state.h"

namespace ingot {

runtime::Device::Device(DeviceInfo info)
    : info(std::move(info)), state(std::make_unique<DeviceState>(*this)) {}

runtime::Device::~Device() = default;

const DeviceInfo& Device::info() const {
  return device_->info;
}

Stream Device::stream() const {
  runtime::DeviceState& state = *device_->state;
  std::call_once(state.streamMade, [&] { state.stream = Stream(*this); });
  return state.stream;
}

MemoryUsage Device::memoryUsage() const {
  return device_->state->allocator.usage();
}

void Device::trim() const {
  device_->state->allocator.trim();
}

const char* version() {
  return INGOT_VERSION;
}

} // namespace ingot
