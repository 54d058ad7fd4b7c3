#include "devices/cuda/memory.h"

#include "runtime/environment.h"

#include <cstring>

namespace ingot::cuda {

void Use::include(const Use& other) {
  touched.include(other.touched);
  written.include(other.written);
  storeUnit = std::min(storeUnit, other.storeUnit);
}

Memory::Memory(runtime::Device& device, Context& context, Mover& mover, std::shared_ptr<std::byte> bytes,
               uint64_t size, Storage storage)
    : runtime::Memory(device, reinterpret_cast<uint64_t>(bytes.get()), size, storage), context_(context),
      mover_(mover), bytes_(std::move(bytes)) {}

void Memory::mirror(std::span<std::byte> callers) {
  mirror_ = std::make_unique<Mirror>(mover_, onDevice(0), callers);
  isMirrored_ = true;
}

void Memory::reset(uint64_t zeroed) {
  isMirrored_ = false;
  deviceMayWrite_ = false;
  storeUnit_ = widestStoreUnit;
  if (zeroed == 0)
    return;
  const Context::Scope scope(context_);
  driver().fill(onDevice(0), 0, zeroed, context_.serviceStream());
  mover_.finish();
}

std::byte* Memory::hostPointer() {
  if (isMirrored_)
    return mirror_->host();
  const std::lock_guard lock(mutex_);
  if (!mirror_) {
    const bool tracks = runtime::environmentNumber("INGOT_TRACK_PAGES", 0, 1) != 0;
    mirror_ =
        std::make_unique<Mirror>(mover_, onDevice(0), size, tracks ? Tracking::IfPossible : Tracking::Off);
  }
  if (!isMirrored_)
    mirror_->restart(deviceMayWrite_);
  isMirrored_ = true;
  return mirror_->host();
}

void Memory::read(uint64_t offset, std::span<std::byte> destination) {
  if (isMirrored_) {
    publish({offset, offset + destination.size()});
    std::memmove(destination.data(), mirror_->host() + offset, destination.size());
    return;
  }
  mover_.copy(destination.data(), onDevice(offset), destination.size());
  mover_.finish();
}

void Memory::write(uint64_t offset, std::span<const std::byte> source) {
  const std::lock_guard lock(mutex_);
  if (isMirrored_)
    return mirror_->write(offset, source);
  mover_.copy(onDevice(offset), source.data(), source.size());
  mover_.finish();
}

void Memory::prepare(const Use& use) {
  const std::lock_guard lock(mutex_);
  deviceMayWrite_ |= !use.written.isEmpty();
  storeUnit_ = std::min(storeUnit_, use.storeUnit);
  if (!isMirrored_ || use.touched.isEmpty())
    return;
  mirror_->upload(use.touched);
  if (deviceMayWrite_)
    mirror_->expectDeviceWrites();
}

void Memory::publish(const Span& written) {
  const std::lock_guard lock(mutex_);
  if (isMirrored_)
    mirror_->download(written, storeUnit_);
}

} // namespace ingot::cuda
