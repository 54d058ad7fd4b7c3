// The little of Metal that the random kernels use, for the host compiler.
#pragma once

#include "compiler/random_kernels/random_kernel.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace ingot::test::host {

using uchar = uint8_t;
using ushort = uint16_t;
using uint = uint32_t;
using ulong = uint64_t;

enum class mem_flags { mem_threadgroup };
enum memory_order { memory_order_relaxed };

inline void threadgroup_barrier(mem_flags) {
  waitForThreadgroup();
}

inline void atomic_fetch_add_explicit(uint* counter, uint value, memory_order) {
  *counter += value;
}

// The values of inactive lanes are zero.
inline uint simd_sum(uint value) {
  const Exchange lanes = exchange(value);
  return std::accumulate(lanes.values.begin(), lanes.values.end(), 0U);
}

inline uint simd_prefix_exclusive_sum(uint value) {
  const Exchange lanes = exchange(value);
  return std::accumulate(lanes.values.begin(), lanes.values.begin() + lanes.ownLane, 0U);
}

inline uint simd_max(uint value) {
  return std::ranges::max(exchange(value).values);
}

inline uint simd_broadcast_first(uint value) {
  const Exchange lanes = exchange(value);
  return lanes.values[std::countr_zero(lanes.activeLanes)];
}

inline uint shuffleOrZero(uint value, uint source) {
  return exchange(value).values[source];
}

inline uint ballot(bool predicate) {
  const Exchange lanes = exchange(predicate);
  uint votes = 0;
  for (uint lane = 0; lane < simdWidth; ++lane)
    votes |= lanes.values[lane] << lane;
  return votes;
}

} // namespace ingot::test::host

// One threadgroup runs at a time.
#define threadgroup static
#define AT(...) arriveAt({__VA_ARGS__});
