#pragma once

#include <ingot/buffer.h>

namespace ingot {

/// One allocation in which the caller places buffers. Those that overlap alias each other.
class INGOT_API Heap {
public:
  /// Of every offset.
  static constexpr uint64_t alignment = 256;

  Heap() = default;
  /// Its contents are unspecified.
  Heap(const Device& device, uint64_t size, Storage storage = Storage::Private);

  Device device() const { return whole_.device(); }
  uint64_t size() const { return whole_.size(); }
  Storage storage() const { return whole_.storage(); }

  /// The buffer keeps the heap's memory alive.
  Buffer place(uint64_t offset, uint64_t size) const;

  explicit operator bool() const { return bool(whole_); }

private:
  Buffer whole_;
};

} // namespace ingot
