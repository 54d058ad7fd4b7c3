#pragma once

#include "runtime/device.h"

#include <map>
#include <mutex>

namespace ingot::runtime {

/// Keeps a device's allocations for reuse. Queues hold on to the memory of work in flight, so whatever comes
/// back here is idle.
class Allocator {
public:
  explicit Allocator(Device& device) : device_(device) {}

  /// At least `size` bytes, of which the first `zeroed` are zero. Throws OutOfMemoryError.
  std::shared_ptr<Memory> allocate(uint64_t size, Storage storage, uint64_t zeroed);
  void trim();
  MemoryUsage usage() const;

private:
  using Pool = std::multimap<std::pair<uint64_t, Storage>, std::unique_ptr<Memory>>;

  std::unique_ptr<Memory> obtain(uint64_t size, Storage storage);
  void release(std::unique_ptr<Memory> memory);

  Device& device_;
  mutable std::mutex mutex_;
  Pool pool_;
  MemoryUsage usage_;
};

} // namespace ingot::runtime
