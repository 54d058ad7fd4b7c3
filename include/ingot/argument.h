#pragma once

#include <ingot/buffer.h>

#include <cstddef>
#include <type_traits>

namespace ingot {

/// Metal's limit for one argument that is passed by value.
inline constexpr uint32_t maxArgumentBytes = 4096;

/// What a launch binds to one parameter. It owns nothing: what it refers to must live until launch() returns.
///
/// Arguments take the indices `[[buffer(0)]]`, `[[buffer(1)]]` and so on in turn, unless at() says otherwise.
/// Threadgroup memory, textures and samplers each count by themselves in the same way.
struct Argument {
  enum class Kind : uint8_t {
    None,
    Buffer,
    Memory,
    Bytes,
    Signed,
    Unsigned,
    Real,
    ThreadgroupMemory,
    Texture,
    Sampler
  };
  static constexpr uint32_t nextIndex = ~0u;

  Kind kind = Kind::None;
  bool isReadOnly = false;
  bool isResource = false;
  uint32_t index = nextIndex;
  union {
    const Buffer* buffer = nullptr;
    const Texture* texture;
    const Sampler* sampler;
    /// Of Memory and Bytes.
    const void* data;
    int64_t signedValue;
    uint64_t unsignedValue;
    double realValue;
  };
  uint64_t size = 0;
  uint64_t offset = 0;

  /// Leaves its index unbound.
  Argument() = default;
  Argument(std::nullptr_t) {}

  /// The kernel's pointer starts `offset` bytes in. It may reach all of the buffer, below the offset too.
  Argument(const Buffer& buffer, uint64_t offset = 0) : kind(Kind::Buffer), buffer(&buffer), offset(offset) {}

  Argument(const Texture& texture) : kind(Kind::Texture), texture(&texture) {}
  Argument(const Sampler& sampler) : kind(Kind::Sampler), sampler(&sampler) {}

  /// A number becomes the scalar type that the kernel declares, and is refused if it does not fit. Anything
  /// else is passed as its bytes.
  template <typename T, typename = std::enable_if_t<std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>>>
  Argument(const T& value) : size(sizeof(T)) {
    if constexpr (std::is_floating_point_v<T>) {
      kind = Kind::Real;
      realValue = value;
    } else if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
      kind = Kind::Signed;
      signedValue = +value;
    } else if constexpr (std::is_integral_v<T>) {
      kind = Kind::Unsigned;
      unsignedValue = value;
    } else {
      kind = Kind::Bytes;
      data = &value;
    }
  }

  /// Copied by the launch, as by Metal's setBytes.
  static Argument bytes(const void* data, uint64_t size) { return {Kind::Bytes, data, size, 0}; }

  /// `size` bytes at an address that the device can use (on CUDA, a device pointer), which the caller keeps
  /// alive until the launch has finished. The kernel's pointer starts `offset` bytes in.
  static Argument memory(const void* address, uint64_t size, uint64_t offset = 0) {
    return {Kind::Memory, address, size, offset};
  }

  static Argument threadgroupMemory(uint64_t size) { return {Kind::ThreadgroupMemory, nullptr, size, 0}; }

  /// Binds to this index, and those that follow count on from it. As in Metal, it is no error if the kernel
  /// has nothing there.
  Argument at(uint32_t newIndex) const { return with(&Argument::index, newIndex); }
  /// Refuses a kernel that writes to it.
  Argument readOnly(bool value = true) const { return with(&Argument::isReadOnly, value); }
  /// Takes no index, and lets the kernel reach this buffer, texture or memory by its address, as Metal's
  /// useResource.
  Argument asResource() const { return with(&Argument::isResource, true); }

private:
  Argument(Kind kind, const void* data, uint64_t size, uint64_t offset)
      : kind(kind), data(data), size(size), offset(offset) {}

  template <typename T>
  Argument with(T Argument::* member, T value) const {
    Argument result = *this;
    result.*member = value;
    return result;
  }
};

} // namespace ingot
