// Keeps host memory coherent with a device buffer, when either side may write any byte without notice.
//
// Once the device may have written the buffer, a twin on the device holds what both sides last agreed on. A
// byte that differs from the twin has been changed by that side, and only such bytes cross. So a download
// cannot overwrite what the host wrote meanwhile, nor an upload a result that has not come back yet.
#pragma once

#include "devices/cuda/host_pages.h"

#include <memory>
#include <span>

namespace ingot::cuda {

/// Buffers are a multiple of this size, and merges start and end on it.
inline constexpr uint64_t mergeAlignment = 16;

/// What a Mirror needs of the device. Addresses are the device's, and work is done in order by finish().
class Mover {
public:
  virtual ~Mover() = default;

  virtual std::shared_ptr<std::byte> allocate(uint64_t size) = 0;
  /// Lets the device reach host memory, at the address returned, until that is released.
  virtual std::shared_ptr<std::byte> map(std::byte* host, uint64_t size) = 0;

  virtual void copy(std::byte* destination, const std::byte* source, uint64_t size) = 0;
  /// Copies each `unit` bytes (1, 2 or 4) in which `source` differs from `twin` to `destination` and `twin`.
  virtual void merge(std::byte* destination, const std::byte* source, std::byte* twin, uint64_t size,
                     uint32_t unit) = 0;
  virtual void finish() = 0;
};

/// Its functions block, and only one may run at a time. Kernels and the host's own accesses may go on.
class Mirror {
public:
  Mirror(Mover& mover, std::byte* device, uint64_t size, Tracking tracking);
  /// For memory of the caller's, which is the first content. Pages cannot be assumed to be its own, or
  /// lockable, so it is copied through those of the mirror.
  Mirror(Mover& mover, std::byte* device, std::span<std::byte> callers);

  std::byte* host() const { return callers_.empty() ? pages_.data() : callers_.data(); }
  bool isTracked() const { return pages_.isTracked(); }

  /// Starts afresh from the device's content, which work in flight may or may not be changing.
  void restart(bool deviceMayWrite);
  /// Call this before any work that writes the buffer starts.
  void expectDeviceWrites();

  /// Brings the device what the host has changed in `span`, and perhaps around it.
  void upload(Span span);
  /// The reverse. The device has written only whole aligned units of `unit` bytes, which cross sooner.
  void download(Span span, uint32_t unit);
  /// Sets bytes on both sides.
  void write(uint64_t offset, std::span<const std::byte> bytes);

private:
  /// The part of `span` that is the caller's memory.
  std::span<std::byte> callersIn(const Span& span) const;

  Mover& mover_;
  std::byte* device_;
  uint64_t size_;
  std::span<std::byte> callers_;
  HostPages pages_;
  std::shared_ptr<std::byte> mapped_;
  std::shared_ptr<std::byte> twin_;
  bool usesTwin_ = false;
};

} // namespace ingot::cuda
