#pragma once

#include "devices/metal/apple.h"
#include "runtime/device.h"

namespace ingot::metal {

/// Part of an MTL::Buffer. Memory is unified, so even private storage is allocated as shared.
class Memory final : public runtime::Memory {
public:
  Memory(runtime::Device& device, NS::SharedPtr<MTL::Buffer> buffer, uint64_t start, uint64_t size,
         Storage storage);

  /// Null if there is no room.
  static std::unique_ptr<Memory> allocate(runtime::Device& device, MTL::Device& native, uint64_t size,
                                          Storage storage);
  static std::unique_ptr<Memory> wrap(runtime::Device& device, MTL::Device& native, void* data,
                                      uint64_t size);
  static std::unique_ptr<Memory> adopt(runtime::Device& device, MTL::Buffer* buffer, uint64_t size);

  static Memory& of(const std::shared_ptr<runtime::Memory>& memory) { return static_cast<Memory&>(*memory); }

  void reset(uint64_t zeroed) override;
  std::byte* hostPointer() override;
  void read(uint64_t offset, std::span<std::byte> destination) override;
  void write(uint64_t offset, std::span<const std::byte> source) override;
  void* nativeHandle() override { return buffer.get(); }

  const NS::SharedPtr<MTL::Buffer> buffer;
  /// Where this memory begins in `buffer`.
  const uint64_t start;
};

} // namespace ingot::metal
