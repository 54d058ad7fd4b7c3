#pragma once

#include "runtime/device.h"

#include <ingot/ingot.h>

namespace ingot::runtime {

/// The way from a public handle to what it refers to, and back.
struct Access {
  static Device& of(const ingot::Device& device) { return *device.device_; }
  static const std::shared_ptr<Memory>& of(const Buffer& buffer) { return buffer.memory_; }
  static const std::shared_ptr<TextureState>& of(const Texture& texture) { return texture.state_; }
  static const std::shared_ptr<Pipeline>& of(const Kernel& kernel) { return kernel.pipeline_; }
  static const std::shared_ptr<Timeline>& of(const Event& event) { return event.timeline_; }
  static const std::shared_ptr<StreamState>& of(const Stream& stream) { return stream.state_; }

  static Buffer handle(const Region& region) { return {region.memory, region.offset, region.size}; }
  static ingot::Device handle(Device& device) { return ingot::Device(&device); }
  static Buffer handle(std::shared_ptr<Memory> memory, uint64_t size) { return {std::move(memory), 0, size}; }
  static Kernel handle(std::shared_ptr<Pipeline> pipeline) {
    Kernel kernel;
    kernel.pipeline_ = std::move(pipeline);
    return kernel;
  }
};

/// What a handle refers to; an error if it was made by its default constructor.
template <typename T>
T& require(const std::shared_ptr<T>& target, const char* className) {
  if (!target) [[unlikely]]
    throw ArgumentError(std::string("this ") + className + " is a null handle");
  return *target;
}

} // namespace ingot::runtime
