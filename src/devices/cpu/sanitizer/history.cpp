#include "devices/cpu/sanitizer/history.h"

#include <algorithm>
#include <memory>
#include <span>

namespace ingot::cpu {
namespace {

using Kind = SanitizerSite::Kind;

/// The room for runs in a page, at first and at most.
constexpr unsigned fewRuns = 10;
constexpr unsigned maxRuns = 32;

template <typename T>
T* makeArray(std::pmr::polymorphic_allocator<> allocator, size_t count) {
  T* array = allocator.allocate_object<T>(count);
  std::uninitialized_value_construct_n(array, count);
  return array;
}

} // namespace

History::History(Memory memory, const SanitizerTables& tables, const Ordering& ordering,
                 std::pmr::memory_resource& arena)
    : memory_(memory), ordering_(ordering), allocator_(&arena) {
  for (const SanitizerSite& site : tables.sites) {
    if (site.memory == memory && (site.kind == Kind::Write || site.kind == Kind::AtomicWrite))
      cellShift_ = std::min<unsigned>(cellShift_, std::countr_zero(std::min(site.size, site.alignment)));
    // With fences, the best witnesses of a load can be chosen only at the time.
    listsRuns_ &= site.kind != Kind::Fence;
  }
}

History::Region History::regionAt(uint64_t number) {
  Page*& pages = regions_[number];
  if (!pages)
    pages = makeArray<Page>(allocator_, pagesPerRegion);
  return {number, pages};
}

Stamp* History::blankStamps() {
  return makeArray<Stamp>(allocator_, cellsPerPage);
}

unsigned History::list(uint64_t address, Run run) {
  Page& page = pageAt((address >> cellShift_) / cellsPerPage);
  if (!listsRuns_ || page.hasStamps || page.runCount == maxRuns)
    return 0;
  const int pageSize = cellsPerPage << cellShift_;
  run.start = address & (pageSize - 1);
  if (run.end() > pageSize)
    run.count = (pageSize - run.start - 1) / run.step + 1;
  if (run.start < page.end &&
      std::any_of(
          page.runs, page.runs + page.runCount, [&](const Run& earlier) { return mayRace(earlier, run); }))
    return 0;

  if (page.runCount == page.runCapacity) {
    page.runCapacity = page.runs ? maxRuns : fewRuns;
    Run* runs = allocator_.allocate_object<Run>(page.runCapacity);
    std::copy_n(page.runs, page.runCount, runs);
    page.runs = runs;
  }
  page.runs[page.runCount++] = run;
  page.end = std::max<int>(page.end, run.end());
  return run.count;
}

inline bool History::mayRace(const Run& earlier, const Run& later) const {
  if (earlier.start >= later.end() || later.start >= earlier.end() || !(earlier.writes || later.writes))
    return false;
  const int step = later.step;
  if (step == earlier.step && std::has_single_bit(later.step) && std::max(earlier.size, later.size) <= step) {
    const int distance = later.start - earlier.start, gap = distance & (step - 1);
    const bool interleave = gap >= earlier.size && gap + later.size <= step;
    const bool lanesMeetThemselves = distance == (int(later.stamp.thread) - int(earlier.stamp.thread)) * step;
    if (interleave || (lanesMeetThemselves && ordering_.isOfThisThreadgroup(earlier.stamp)))
      return false;
  }
  return !ordering_.precedesAll(earlier.stamp, later.stamp.simdgroup(), memory_);
}

void History::spellOut(Page& page) {
  if (!page.cells)
    page.cells = allocator_.new_object<Cells>();
  page.hasStamps = true;
  for (const Run& run : std::span(page.runs, page.runCount)) {
    Stamp stamp = run.stamp;
    for (int lane = 0, start = run.start; lane < run.count; ++lane, ++stamp.thread, start += run.step)
      for (int cell = start >> cellShift_; cell <= (start + run.size - 1) >> cellShift_; ++cell)
        if (run.writes)
          needed(page.cells->writes)[cell] = stamp;
        else
          remember(page.cells->reads, cell, stamp);
  }
}

void History::remember(Witnesses& witnesses, size_t cell, Stamp stamp) {
  Stamp& first = needed(witnesses.first)[cell];
  if (ordering_.precedes(first, stamp.thread, memory_)) {
    first = stamp;
    return;
  }
  // An access of an earlier threadgroup conflicts with whatever the new one would.
  if (!ordering_.isOfThisThreadgroup(first))
    return;
  Stamp& second = needed(witnesses.second)[cell];
  if (stamp.simdgroup() != first.simdgroup() || ordering_.precedes(second, stamp.thread, memory_))
    second = stamp;
}

} // namespace ingot::cpu
