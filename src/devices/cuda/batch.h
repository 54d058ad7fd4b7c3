#pragma once

#include "devices/cuda/generator.h"
#include "devices/cuda/memory.h"

#include <unordered_map>
#include <variant>

namespace ingot::cuda {

/// One CUDA launch.
struct KernelLaunch {
  const Executable* executable;
  std::array<uint32_t, 3> grid;
  uint32_t blockSize;
  uint32_t sharedBytes;
  /// Where its parameter lies in Batch::parameters.
  uint32_t parameterOffset;
  uint32_t parameterSize;
  /// See LaunchTrailer.
  bool mayOverlap;
};

/// Driver or library calls that put work on the stream that they are given. The context is current.
using NativeWork = std::function<void(CUstream)>;
using Command = std::variant<KernelLaunch, NativeWork>;

struct Timing {
  std::shared_ptr<CUevent_st> begin;
  std::shared_ptr<CUevent_st> end;
  std::function<void(runtime::Interval)> report;
};

/// Commands that go to the GPU together, with all that they need.
struct Batch {
  void use(const std::shared_ptr<runtime::Memory>& memory, const Use& use);
  void keep(std::shared_ptr<const void> object);
  /// Keeps the capacity.
  void clear();

  std::vector<Command> commands;
  std::vector<std::byte> parameters;
  std::unordered_map<std::shared_ptr<runtime::Memory>, Use> uses;
  std::vector<std::shared_ptr<const void>> kept;
  std::vector<Timing> timings;
  /// The size of all that `uses` holds.
  uint64_t bytesHeld = 0;
  /// See Memory::isSlowToPrepare.
  bool isSlowToPrepare = false;
  /// How many batches have come before it since the last flush.
  unsigned ordinal = 0;
};

} // namespace ingot::cuda
