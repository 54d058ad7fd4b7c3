#include "devices/cuda/batch.h"

namespace ingot::cuda {

void Batch::use(const std::shared_ptr<runtime::Memory>& memory, const Use& use) {
  const auto [entry, isNew] = uses.try_emplace(memory, use);
  if (!isNew)
    return entry->second.include(use);
  bytesHeld += memory->size;
  isSlowToPrepare |= Memory::of(memory).isSlowToPrepare();
}

void Batch::keep(std::shared_ptr<const void> object) {
  if (kept.empty() || kept.back() != object)
    kept.push_back(std::move(object));
}

void Batch::clear() {
  commands.clear();
  parameters.clear();
  uses.clear();
  kept.clear();
  timings.clear();
  bytesHeld = 0;
  isSlowToPrepare = false;
}

} // namespace ingot::cuda
