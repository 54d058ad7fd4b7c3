#pragma once

#include "devices/cuda/batch.h"

#include <map>

namespace ingot::cuda {

/// A launch with the shape and the code that it will have on the GPU.
struct Plan {
  runtime::Launch launch;
  const Executable* executable;
  /// See LaunchTrailer.
  bool mayOverlap;
};

/// The bits of facts.h that hold for a launch.
uint64_t factsOf(const runtime::Launch& launch, bool startsAlone);

/// Compiles, if need be.
Plan plan(const runtime::Launch& launch, const Properties& device, bool isReplayable);

/// Device copies of the lists of memory that kernels may reach by address. A list that recurs is copied once.
class ResourceTables {
public:
  explicit ResourceTables(Context& context) : context_(context) {}

  /// Blocks for the copy, and waits for no queue.
  std::shared_ptr<std::byte> find(std::span<const runtime::Resource> resources);

private:
  Context& context_;
  std::shared_ptr<std::byte> chunk_;
  uint64_t unused_ = 0;
  std::map<std::vector<uint64_t>, std::byte*> inChunk_;
};

void record(const Plan& plan, Fault& fault, ResourceTables& tables, Batch& batch);

} // namespace ingot::cuda
