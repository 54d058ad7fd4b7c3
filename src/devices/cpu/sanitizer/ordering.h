#pragma once

#include "core/sanitizer_tables.h"
#include "devices/cpu/sanitizer/findings.h"

#include <array>
#include <bit>

namespace ingot::cpu {

/// Who made an access, where and when. All zero for none.
struct Stamp {
  uint64_t thread : 10;
  /// Several lanes of the thread's SIMD-group stored the same value.
  uint64_t isJoint : 1;
  uint64_t site : sanitizerSiteBits;
  uint64_t time : 53 - sanitizerSiteBits;

  uint32_t simdgroup() const { return thread / simdWidth; }
};

/// Which accesses happen before which. Threadgroups run one after another, so one clock, which ticks at each
/// event that orders anything, does the work of a vector clock.
class Ordering {
public:
  using Memory = SanitizerSite::Memory;

  uint64_t now() const { return now_; }
  Stamp stamp(uint32_t thread, uint32_t site) const {
    return {.thread = thread, .isJoint = false, .site = site, .time = now_};
  }
  uint64_t threadgroup() const { return threadgroups_.size() - 1; }
  ThreadId threadOf(Stamp stamp) const {
    return {threadgroupAt(stamp.time), static_cast<uint32_t>(stamp.thread)};
  }
  bool isOfThisThreadgroup(Stamp stamp) const { return stamp.time >= threadgroupStart_; }

  void beginThreadgroup();
  /// `flags` holds the bits of metal::mem_flags.
  void passThreadgroupBarrier(uint32_t flags);
  void passSimdgroupBarrier(uint32_t simdgroup, uint32_t flags);

  /// What a threadgroup did before a fence is visible to one that sees its next atomic write.
  void passFence() { lastFence_ = ++now_; }
  void accessAtomic(uint64_t address, bool writes);

  /// Whether `earlier` happens before what `thread` does now.
  bool precedes(Stamp earlier, uint32_t thread, Memory memory) const {
    return horizon(memory).precedes(earlier, thread) || precedesAll(earlier, thread / simdWidth, memory) ||
           isAcquired(earlier);
  }

  /// Whether a barrier stands between `earlier` and what any lane of `simdgroup` does now.
  bool precedesAll(Stamp earlier, uint32_t simdgroup, Memory memory) const {
    const Barriers& barriers = barriers_[static_cast<size_t>(memory)];
    if (earlier.time < barriers.threadgroup)
      return memory != Memory::Device || isOfThisThreadgroup(earlier);
    return earlier.simdgroup() == simdgroup && earlier.time < barriers.simdgroups[simdgroup];
  }

  /// The commonest ways for one access to precede another, in little enough state to carry through a loop.
  struct Horizon {
    /// Accesses before this are by other threadgroups, to the same memory.
    uint64_t start;
    uint64_t barrier;

    bool precedes(Stamp earlier, uint32_t thread) const {
      return earlier.time < start ? earlier.time == 0 : (earlier.time < barrier) | (earlier.thread == thread);
    }
  };

  Horizon horizon(Memory memory) const {
    return {memory == Memory::Device ? threadgroupStart_ : 0,
            barriers_[static_cast<size_t>(memory)].threadgroup};
  }

  /// Whether a barrier would have ordered the two if it had named their memory.
  bool lacksOnlyFlag(Stamp earlier, uint32_t thread) const {
    return isOfThisThreadgroup(earlier) && precedes(earlier, thread, Memory::Unshared);
  }

private:
  /// When the last barriers that order one kind of memory were passed.
  struct Barriers {
    uint64_t threadgroup = 0;
    std::array<uint64_t, maxThreadsPerThreadgroup / simdWidth> simdgroups{};
  };

  struct Threadgroup {
    uint64_t start;
    uint64_t releasedBefore;
  };

  uint64_t threadgroupAt(uint64_t time) const;
  bool isAcquired(Stamp earlier) const {
    return hasAcquired_ && earlier.time < threadgroups_[threadgroupAt(earlier.time)].releasedBefore;
  }

  uint64_t now_ = 0;
  uint64_t threadgroupStart_ = 0;
  /// By Memory; the entry for Unshared counts barriers of any flags.
  std::array<Barriers, 3> barriers_;
  std::vector<Threadgroup> threadgroups_;
  uint64_t lastFence_ = 0;
  bool hasAcquired_ = false;
  std::unordered_set<uint64_t> releasingAtomics_;
};

} // namespace ingot::cpu
