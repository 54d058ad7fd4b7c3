#pragma once

#include <cstddef>
#include <cstdint>

namespace ingot {

/// An extent in up to three dimensions.
struct Size {
  uint64_t x = 1;
  uint64_t y = 1;
  uint64_t z = 1;

  constexpr Size() = default;
  constexpr Size(uint64_t x, uint64_t y = 1, uint64_t z = 1) : x(x), y(y), z(z) {}

  constexpr uint64_t count() const { return x * y * z; }
  constexpr uint64_t operator[](size_t axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  constexpr uint64_t& operator[](size_t axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  constexpr bool operator==(const Size& other) const { return x == other.x && y == other.y && z == other.z; }
  constexpr bool operator!=(const Size& other) const { return !(*this == other); }
};

// The limits of an Apple GPU, which every device keeps.
inline constexpr uint32_t simdWidth = 32;
inline constexpr uint32_t maxThreadsPerThreadgroup = 1024;
inline constexpr uint32_t maxThreadgroupMemory = 32768;

} // namespace ingot
