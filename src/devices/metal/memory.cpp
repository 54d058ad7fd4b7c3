#include "devices/metal/memory.h"

#include "core/arithmetic.h"
#include "runtime/refuse.h"

#include <cstring>
#include <unistd.h>

namespace ingot::metal {

Memory::Memory(runtime::Device& device, NS::SharedPtr<MTL::Buffer> native, uint64_t start, uint64_t size,
               Storage storage)
    : runtime::Memory(device, native->gpuAddress() + start, size, storage), buffer(std::move(native)),
      start(start) {}

std::unique_ptr<Memory> Memory::allocate(runtime::Device& device, MTL::Device& native, uint64_t size,
                                         Storage storage) {
  if (size > native.maxBufferLength())
    return nullptr;
  auto buffer = NS::TransferPtr(native.newBuffer(size, MTL::ResourceStorageModeShared));
  return buffer ? std::make_unique<Memory>(device, std::move(buffer), 0, size, storage) : nullptr;
}

// Metal maps whole pages only.
std::unique_ptr<Memory> Memory::wrap(runtime::Device& device, MTL::Device& native, void* data,
                                     uint64_t size) {
  const auto pageSize = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  const uint64_t start = reinterpret_cast<uintptr_t>(data) % pageSize;
  auto buffer =
      NS::TransferPtr(native.newBuffer(static_cast<std::byte*>(data) - start, roundUp(start + size, pageSize),
                                       MTL::ResourceStorageModeShared, nullptr));
  if (!buffer)
    throw DeviceError(fmt::format("metal: cannot map {} bytes of the caller's memory", size));
  return std::make_unique<Memory>(device, std::move(buffer), start, size, Storage::Shared);
}

std::unique_ptr<Memory> Memory::adopt(runtime::Device& device, MTL::Buffer* buffer, uint64_t size) {
  if (size > buffer->length())
    runtime::refuse("Buffer::wrapNative: {} bytes were asked for, but the MTLBuffer has {}", size,
                    buffer->length());
  return std::make_unique<Memory>(device, NS::RetainPtr(buffer), 0, size,
                                  buffer->storageMode() == MTL::StorageModePrivate ? Storage::Private
                                                                                   : Storage::Shared);
}

std::byte* Memory::hostPointer() {
  if (buffer->storageMode() == MTL::StorageModePrivate)
    runtime::refuse("the host cannot reach a private MTLBuffer; copy it to a shared buffer on a stream");
  return static_cast<std::byte*>(buffer->contents()) + start;
}

void Memory::reset(uint64_t zeroed) {
  std::memset(hostPointer(), 0, zeroed);
}

void Memory::read(uint64_t offset, std::span<std::byte> destination) {
  std::memcpy(destination.data(), hostPointer() + offset, destination.size());
}

void Memory::write(uint64_t offset, std::span<const std::byte> source) {
  std::memcpy(hostPointer() + offset, source.data(), source.size());
}

} // namespace ingot::metal
