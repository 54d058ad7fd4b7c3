#pragma once

#include <ingot/size.h>

#include <optional>

namespace ingot {

/// The threads of a launch. A plain number or `{width, height}` counts threads.
struct Grid {
  Size size;
  /// If absent, Ingot chooses.
  std::optional<Size> threadgroup;
  bool countsThreadgroups = false;

  constexpr Grid(uint64_t x, uint64_t y = 1, uint64_t z = 1) : size(x, y, z) {}
  constexpr Grid(Size threads) : size(threads) {}

  /// As Metal's dispatchThreads: the threadgroups at the edge may be smaller.
  static constexpr Grid threads(Size threads, Size threadgroup) { return {threads, threadgroup, false}; }
  /// As Metal's dispatchThreadgroups.
  static constexpr Grid threadgroups(Size count, Size threadgroup) { return {count, threadgroup, true}; }

private:
  constexpr Grid(Size size, std::optional<Size> threadgroup, bool countsThreadgroups)
      : size(size), threadgroup(threadgroup), countsThreadgroups(countsThreadgroups) {}
};

} // namespace ingot
