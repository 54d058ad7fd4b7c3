// How the CPU device calls generated code, and how that code calls back.
#pragma once

#include <ingot/size.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace ingot::cpu {

/// One operand of a hook for each lane, zero-extended.
struct LaneValues {
  /// Null if each lane's value is `step` more than that of the lane before.
  const uint64_t* listed;
  uint64_t first;
  uint64_t step;

  uint64_t operator[](unsigned lane) const { return listed ? listed[lane] : first + lane * step; }
  /// As far as the compiler could tell.
  bool isUniform() const { return !listed && step == 0; }
};

inline constexpr uint64_t cacheLineSize = 64;
inline constexpr size_t scratchAlignment = 128;

/// What one thread brings to a launch.
struct Worker {
  /// LoadedCode::scratchSize() bytes, aligned to scratchAlignment, for threadgroup and private memory.
  std::byte* scratch;
  /// Polled in loops; when it is not 0 the kernel returns.
  const std::atomic<uint32_t>* interrupted;
  /// Serves `__ingot_hook` for the lanes in `mask`.
  void (*hook)(Worker* worker, uint32_t id, uint32_t mask, const LaneValues* operands);
  /// Its launch block binds copies of MachineCode::sums that no other thread adds to.
  bool ownsSums;
  /// The launch writes more than the caches hold, so results should go past them.
  bool streamsResults;
};

/// Runs the threadgroups `[first, last)`, numbered along x first.
using Entry = void (*)(const std::byte* launchBlock, Worker* worker, uint64_t first, uint64_t last);

} // namespace ingot::cpu
