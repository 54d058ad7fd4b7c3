#pragma once

#include <ingot/device.h>

#include <iterator>
#include <memory>
#include <type_traits>

namespace ingot {

enum class Storage {
  /// The host may use it through a pointer. What the host wrote before a launch, the launch sees; what a
  /// launch wrote, the host sees after a wait, an event or in a host function.
  Shared,
  /// The host reaches it only by read() and write().
  Private,
};

/// A range of device memory. All sizes and offsets are in bytes.
class INGOT_API Buffer {
public:
  Buffer() = default;
  /// Filled with zeros.
  Buffer(const Device& device, uint64_t size, Storage storage = Storage::Shared);

  static Buffer uninitialized(const Device& device, uint64_t size, Storage storage = Storage::Shared);
  static Buffer copyOf(const Device& device, const void* data, uint64_t size,
                       Storage storage = Storage::Shared);
  /// From a vector, array or other contiguous container.
  template <typename Container, typename = decltype(std::data(std::declval<const Container&>()))>
  static Buffer copyOf(const Device& device, const Container& values, Storage storage = Storage::Shared) {
    static_assert(std::is_trivially_copyable_v<std::remove_reference_t<decltype(*std::data(values))>>);
    return copyOf(device, std::data(values), std::size(values) * sizeof(*std::data(values)), storage);
  }

  /// A shared buffer over the caller's memory. `owner` is released when nothing uses the memory any more.
  static Buffer wrap(const Device& device, void* data, uint64_t size, std::shared_ptr<void> owner = {});
  /// The same for a native buffer: a CUdeviceptr or an MTLBuffer.
  static Buffer wrapNative(const Device& device, void* handle, uint64_t size,
                           std::shared_ptr<void> owner = {});

  Device device() const;
  uint64_t size() const { return size_; }
  Storage storage() const;
  /// Where kernels find it, for use in a struct of pointers (see Argument::asResource).
  uint64_t address() const;
  /// Of the whole allocation, in which this buffer starts at nativeOffset().
  void* nativeHandle() const;
  uint64_t nativeOffset() const { return offset_; }

  /// A part of this buffer. Kernels cannot reach outside it.
  Buffer slice(uint64_t offset, uint64_t size) const;

  /// The host's pointer to a shared buffer. On a discrete GPU the first call makes a mirror, which is then
  /// kept coherent; read() and write() need none.
  void* data() const;
  template <typename T>
  T* data() const {
    return static_cast<T*>(data());
  }

  /// These copy at once and wait for no stream.
  void read(void* destination, uint64_t size, uint64_t offset = 0) const;
  void write(const void* source, uint64_t size, uint64_t offset = 0) const;
  template <typename T>
  std::vector<T> read() const {
    std::vector<T> values(size_ / sizeof(T));
    read(values.data(), values.size() * sizeof(T));
    return values;
  }

  explicit operator bool() const { return memory_ != nullptr; }

private:
  friend runtime::Access;
  Buffer(std::shared_ptr<runtime::Memory> memory, uint64_t offset, uint64_t size)
      : memory_(std::move(memory)), offset_(offset), size_(size) {}

  std::shared_ptr<runtime::Memory> memory_;
  uint64_t offset_ = 0;
  uint64_t size_ = 0;
};

} // namespace ingot
