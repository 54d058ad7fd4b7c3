// The bits of Variant::facts on CUDA. The device establishes them for each launch, and the compiler may rely
// on them.
#pragma once

#include <ingot/reflection.h>

#include <algorithm>
#include <cstdint>

namespace ingot::cuda {

inline constexpr uint32_t widestAccess = 16;
/// Leaves room to add a constant displacement without overflowing an `int`.
inline constexpr uint64_t smallExtentLimit = (1U << 31) - (1U << 24);

namespace fact {

/// The base, offset and extent of each binding are multiples of its elementAlignment().
inline constexpr uint64_t alignedElements = 1 << 0;
inline constexpr uint64_t zeroOffsets = 1 << 1;
/// Each binding has `offset <= extent < smallExtentLimit`.
inline constexpr uint64_t smallExtents = 1 << 2;
/// No buffer that the kernel writes overlaps another.
inline constexpr uint64_t disjointBuffers = 1 << 3;
/// The grid fits into one CUDA launch. Otherwise the kernel adds LaunchTrailer::origin.
inline constexpr uint64_t wholeGrid = 1 << 4;
/// The launch before has finished when this one starts. Otherwise see LaunchTrailer::mayOverlap.
inline constexpr uint64_t startsAlone = 1 << 5;

/// The base, offset and extent of an argument's binding are multiples of widestAccess.
constexpr uint64_t widelyAligned(size_t argument) {
  return argument < 56 ? uint64_t{1} << (8 + argument) : 0;
}

inline constexpr uint64_t all = ~uint64_t{0};

} // namespace fact

inline uint32_t elementAlignment(const ArgumentInfo& argument) {
  return std::clamp(argument.type.alignment, 1U, widestAccess);
}

/// Follows the launch block in the kernel's parameter.
struct LaunchTrailer {
  /// The position of the first threadgroup in this part of the grid.
  uint32_t origin[3];
  /// If it is not 0, the kernel lets the next launch start, and waits for the one before to finish. That
  /// takes each threadgroup a while, so it is for small launches.
  uint32_t mayOverlap;
};

} // namespace ingot::cuda
