#include "devices/cpu/sanitizer/ordering.h"

#include <algorithm>

namespace ingot::cpu {

void Ordering::beginThreadgroup() {
  passThreadgroupBarrier(~0U);
  threadgroupStart_ = now_;
  threadgroups_.push_back({now_, 0});
  lastFence_ = 0;
  hasAcquired_ = false;
}

void Ordering::passThreadgroupBarrier(uint32_t flags) {
  ++now_;
  for (uint32_t memory = 0; memory < barriers_.size(); ++memory)
    if ((flags & memory) == memory)
      barriers_[memory].threadgroup = now_;
}

void Ordering::passSimdgroupBarrier(uint32_t simdgroup, uint32_t flags) {
  ++now_;
  for (uint32_t memory = 0; memory < barriers_.size(); ++memory)
    if ((flags & memory) == memory)
      barriers_[memory].simdgroups[simdgroup] = now_;
}

void Ordering::accessAtomic(uint64_t address, bool writes) {
  hasAcquired_ |= !releasingAtomics_.empty() && releasingAtomics_.contains(address);
  if (writes && lastFence_) {
    threadgroups_.back().releasedBefore = lastFence_;
    releasingAtomics_.insert(address);
  }
}

uint64_t Ordering::threadgroupAt(uint64_t time) const {
  return std::ranges::upper_bound(threadgroups_, time, {}, &Threadgroup::start) - threadgroups_.begin() - 1;
}

} // namespace ingot::cpu
