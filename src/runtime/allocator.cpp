#include "runtime/allocator.h"

#include "core/arithmetic.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace ingot::runtime {
namespace {

constexpr uint64_t smallestSize = 256;

/// Eight classes to each doubling, so that at most an eighth is wasted.
uint64_t sizeClass(uint64_t size) {
  return roundUp(std::max(size, smallestSize), std::max(std::bit_floor(size) / 8, smallestSize));
}

} // namespace

std::shared_ptr<Memory> Allocator::allocate(uint64_t size, Storage storage, uint64_t zeroed) {
  std::unique_ptr<Memory> memory = obtain(size, storage);
  if (!memory)
    throw OutOfMemoryError(
        fmt::format("allocate: out of memory on {}: asked for {} bytes, with {} of its {} in Ingot's buffers",
                    device_.info.name, size, usage().active, device_.info.memory));
  memory->reset(zeroed);
  {
    const std::lock_guard lock(mutex_);
    usage_.active += memory->size;
    usage_.peak = std::max(usage_.peak, usage_.active);
  }
  return {memory.release(), [this](Memory* idle) { release(std::unique_ptr<Memory>(idle)); }};
}

std::unique_ptr<Memory> Allocator::obtain(uint64_t size, Storage storage) {
  if (device_.info.memory && size > device_.info.memory)
    return nullptr;
  const uint64_t rounded = sizeClass(size);
  {
    const std::lock_guard lock(mutex_);
    // The last of a class was released last, and is the likeliest to be in a cache.
    if (const auto [first, last] = pool_.equal_range({rounded, storage}); first != last) {
      usage_.pooled -= rounded;
      return std::move(pool_.extract(std::prev(last)).mapped());
    }
  }
  if (auto memory = device_.allocate(rounded, storage))
    return memory;
  trim();
  return device_.allocate(roundUp(std::max(size, smallestSize), smallestSize), storage);
}

void Allocator::release(std::unique_ptr<Memory> memory) {
  const uint64_t limit = device_.info.memory / 4;
  const uint64_t size = memory->size;
  Pool evicted;
  const std::lock_guard lock(mutex_);
  usage_.active -= size;
  if (size > limit || size != sizeClass(size))
    return;
  while (usage_.pooled + size > limit)
    usage_.pooled -= evicted.insert(pool_.extract(std::prev(pool_.end())))->first.first;
  usage_.pooled += size;
  const Storage storage = memory->storage;
  pool_.emplace(std::pair(size, storage), std::move(memory));
}

void Allocator::trim() {
  Pool evicted;
  const std::lock_guard lock(mutex_);
  evicted.swap(pool_);
  usage_.pooled = 0;
}

MemoryUsage Allocator::usage() const {
  const std::lock_guard lock(mutex_);
  return usage_;
}

} // namespace ingot::runtime
