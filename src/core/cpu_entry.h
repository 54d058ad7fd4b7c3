// How the CPU device calls generated code, and how that code calls back.
#pragma once

#include <ingot/size.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace ingot::cpu {

/// One operand of a hook for each lane, zero-extended.
using LaneValues = uint64_t[simdWidth];

inline constexpr size_t scratchAlignment = 128;

/// What one thread brings to a launch.
struct Worker {
  /// MachineCode::scratchSize bytes, aligned to scratchAlignment, for threadgroup and private memory.
  std::byte* scratch;
  /// Polled in loops; when it is not 0 the kernel returns.
  const std::atomic<uint32_t>* interrupted;
  /// Serves `__ingot_hook` for the lanes in `mask`, and leaves their results in `operands[0]`.
  void (*hook)(Worker* worker, uint32_t id, uint32_t mask, LaneValues* operands);
};

/// Runs the threadgroups `[first, last)`, numbered along x first.
using Entry = void (*)(const std::byte* launchBlock, Worker* worker, uint64_t first, uint64_t last);

} // namespace ingot::cpu
