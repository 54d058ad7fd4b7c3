#pragma once

#include "core/cpu_entry.h"
#include "devices/cpu/sanitizer/ordering.h"

#include <memory>
#include <unordered_map>

namespace ingot::cpu {

/// Checks loads, stores and atomics for bounds, alignment and races.
class AccessChecker {
public:
  AccessChecker(const SanitizerTables& tables, const std::vector<std::string>& objectNames,
                Ordering& ordering, Findings& findings);

  void check(uint32_t site, uint32_t mask, const LaneValues* operands);

private:
  static constexpr uint64_t cellsPerPage = 2048;

  struct Recycle {
    void operator()(Stamp* stamps) const;
  };

  /// For each cell of a page; null until it is needed.
  using Stamps = std::unique_ptr<Stamp[], Recycle>;
  static Stamp* needed(Stamps& stamps);

  /// Of any number of accesses that do not conflict with each other, two are enough to find a race with a
  /// later one: a pair that is as far apart as any.
  struct Witnesses {
    Stamps first;
    Stamps second;
  };

  struct Page {
    Stamps writes;
    Witnesses reads;
    Witnesses atomics;
  };

  /// What has happened to one kind of memory, in cells as large as the kernel's smallest store to it.
  struct History {
    unsigned cellShift = 3;
    std::unordered_map<uint64_t, Page> pages;
    uint64_t lastNumber = UINT64_MAX;
    Page* last = nullptr;

    Page& pageOf(uint64_t cell) {
      if (const uint64_t number = cell / cellsPerPage; number != lastNumber) {
        last = &pages[number];
        lastNumber = number;
      }
      return *last;
    }
  };

  struct Call;

  /// Returns the lanes that are left to check one by one.
  uint32_t checkRuns(const Call& call, bool writes);
  bool checkRun(const Call& call, bool writes, unsigned lane, unsigned count);
  template <SanitizerSite::Kind AccessKind>
  void checkLanes(const Call& call, uint32_t mask);
  template <SanitizerSite::Kind AccessKind>
  void checkCell(const Call& call, unsigned lane, Page& page, size_t cell);
  void remember(Witnesses& witnesses, size_t cell, Stamp stamp, SanitizerSite::Memory memory) const;
  void reportBadAddress(const Call& call, unsigned lane);
  void reportRace(const Call& call, unsigned lane, Stamp earlier);

  const SanitizerTables& tables_;
  const std::vector<std::string>& objectNames_;
  Ordering& ordering_;
  Findings& findings_;
  /// By SanitizerSite::Memory.
  std::array<History, 3> histories_;
};

} // namespace ingot::cpu
