#include "runtime/access.h"
#include "runtime/device_state.h"
#include "runtime/refuse.h"

namespace ingot {

using runtime::Access;
using runtime::Memory;
using runtime::refuse;
using runtime::require;

namespace {

void checkRange(const char* operation, uint64_t offset, uint64_t size, uint64_t available) {
  if (offset > available || size > available - offset)
    refuse("{}: {} bytes at offset {} do not fit in {} bytes", operation, size, offset, available);
}

void checkPointer(const char* operation, const void* pointer, uint64_t size) {
  if (!pointer && size)
    refuse("{}: the pointer to {} bytes is null", operation, size);
}

std::shared_ptr<Memory> withOwner(std::unique_ptr<Memory> memory, std::shared_ptr<void> owner) {
  return {memory.release(), [owner = std::move(owner)](Memory* unused) mutable {
            delete unused;
            owner.reset();
          }};
}

} // namespace

Buffer::Buffer(const Device& device, uint64_t size, Storage storage)
    : Buffer(Access::of(device).state->allocator.allocate(size, storage, size), 0, size) {}

Buffer Buffer::uninitialized(const Device& device, uint64_t size, Storage storage) {
  return {Access::of(device).state->allocator.allocate(size, storage, 0), 0, size};
}

Buffer Buffer::copyOf(const Device& device, const void* data, uint64_t size, Storage storage) {
  Buffer buffer = uninitialized(device, size, storage);
  buffer.write(data, size);
  return buffer;
}

Buffer Buffer::wrap(const Device& device, void* data, uint64_t size, std::shared_ptr<void> owner) {
  checkPointer("Buffer::wrap", data, size);
  if (size == 0)
    return {device, 0};
  return {withOwner(Access::of(device).wrap(data, size), std::move(owner)), 0, size};
}

Buffer Buffer::wrapNative(const Device& device, void* handle, uint64_t size, std::shared_ptr<void> owner) {
  checkPointer("Buffer::wrapNative", handle, size);
  if (size == 0)
    return {device, 0};
  return {withOwner(Access::of(device).wrapNative(handle, size), std::move(owner)), 0, size};
}

Device Buffer::device() const {
  return Access::handle(require(memory_, "Buffer").device);
}

Storage Buffer::storage() const {
  return require(memory_, "Buffer").storage;
}

uint64_t Buffer::address() const {
  return require(memory_, "Buffer").address + offset_;
}

void* Buffer::nativeHandle() const {
  return require(memory_, "Buffer").nativeHandle();
}

Buffer Buffer::slice(uint64_t offset, uint64_t size) const {
  checkRange("Buffer::slice", offset, size, size_);
  return {memory_, offset_ + offset, size};
}

void* Buffer::data() const {
  if (storage() != Storage::Shared)
    refuse("Buffer::data: the buffer is private to its device; use read() and write(), or Storage::Shared");
  return memory_->hostPointer() + offset_;
}

void Buffer::read(void* destination, uint64_t size, uint64_t offset) const {
  checkRange("Buffer::read", offset, size, size_);
  checkPointer("Buffer::read", destination, size);
  if (size)
    memory_->read(offset_ + offset, {static_cast<std::byte*>(destination), size});
}

void Buffer::write(const void* source, uint64_t size, uint64_t offset) const {
  checkRange("Buffer::write", offset, size, size_);
  checkPointer("Buffer::write", source, size);
  if (size)
    memory_->write(offset_ + offset, {static_cast<const std::byte*>(source), size});
}

Heap::Heap(const Device& device, uint64_t size, Storage storage)
    : whole_(Buffer::uninitialized(device, size, storage)) {}

Buffer Heap::place(uint64_t offset, uint64_t size) const {
  if (offset % alignment)
    refuse("Heap::place: the offset must be a multiple of {}, but is {}", alignment, offset);
  checkRange("Heap::place", offset, size, whole_.size());
  return whole_.slice(offset, size);
}

} // namespace ingot
