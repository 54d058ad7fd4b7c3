#pragma once

#include "core/cpu_entry.h"
#include "devices/cpu/sanitizer/ordering.h"

#include <unordered_map>

namespace ingot::cpu {

/// Checks that the threads of a threadgroup meet the same barriers, unless they have returned.
class BarrierChecker {
public:
  BarrierChecker(const SanitizerTables& tables, Ordering& ordering, Findings& findings)
      : tables_(tables), ordering_(ordering), findings_(findings) {}

  void beginThreadgroup();
  void arrive(uint32_t site, uint32_t mask, const LaneValues* operands);
  void depart(uint32_t simdgroup);
  void join(uint32_t site, uint32_t mask, const LaneValues* operands);

private:
  using Masks = std::array<uint32_t, maxThreadsPerThreadgroup / simdWidth>;

  struct Barrier {
    uint32_t site;
    uint32_t firstThread;
    uint32_t flags;
    Masks present;
  };

  struct Visit {
    uint32_t thread;
    uint64_t passes;
  };

  void report(uint32_t site, uint32_t presentThread, uint32_t absentThread);

  const SanitizerTables& tables_;
  Ordering& ordering_;
  Findings& findings_;
  /// The one that threads are arriving at, while others may still be leaving the one before.
  std::optional<Barrier> open_;
  /// The barriers at which fewer threads were present than at the one before.
  std::vector<Barrier> thinned_;
  /// The first thread at each join, by the join's number and the count of visits.
  std::unordered_map<uint64_t, Visit> visits_;
};

} // namespace ingot::cpu
