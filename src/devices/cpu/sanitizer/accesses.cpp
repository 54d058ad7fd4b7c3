#include "devices/cpu/sanitizer/accesses.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>

namespace ingot::cpu {
namespace {

using Kind = SanitizerSite::Kind;
using Memory = SanitizerSite::Memory;

const char* nameOf(Kind kind) {
  return kind == Kind::Read         ? "load"
         : kind == Kind::Write      ? "store"
         : kind == Kind::AtomicRead ? "atomic load"
                                    : "atomic write";
}

/// Fresh memory costs more in page faults than the checks themselves, so some is kept for the next launch.
thread_local std::vector<std::unique_ptr<Stamp[]>> spareStamps;
constexpr size_t maxSpareStamps = 8192;

} // namespace

void AccessChecker::Recycle::operator()(Stamp* stamps) const {
  std::unique_ptr<Stamp[]> owner(stamps);
  if (spareStamps.size() < spareStamps.capacity())
    spareStamps.push_back(std::move(owner));
}

Stamp* AccessChecker::needed(Stamps& stamps) {
  if (stamps) [[likely]]
    return stamps.get();
  if (spareStamps.empty()) {
    spareStamps.reserve(maxSpareStamps);
    spareStamps.push_back(std::make_unique_for_overwrite<Stamp[]>(cellsPerPage));
  }
  stamps.reset(spareStamps.back().release());
  spareStamps.pop_back();
  std::memset(stamps.get(), 0, cellsPerPage * sizeof(Stamp));
  return stamps.get();
}

/// One SIMD-group at one site.
struct AccessChecker::Call {
  uint32_t thread(unsigned lane) const { return operands[0][lane]; }
  uint64_t offset(unsigned lane) const { return operands[2][lane]; }
  uint64_t extent(unsigned lane) const { return operands[3][lane]; }
  uint64_t object(unsigned lane) const { return operands[4][lane]; }
  uint64_t value(unsigned lane) const { return operands[5][lane]; }
  uint64_t address(unsigned lane) const { return operands[1][lane] + offset(lane); }

  bool isInBounds(unsigned lane) const {
    return offset(lane) < extent(lane) && size <= extent(lane) - offset(lane);
  }
  /// Only a buffer can start anywhere.
  bool isAligned(unsigned lane) const {
    return ((memory == Memory::Device ? address(lane) : offset(lane)) & (alignment - 1)) == 0;
  }

  bool areConsecutive(size_t first, size_t count) const {
    uint64_t differences = 0;
    for (size_t lane = first + 1; lane < first + count; ++lane)
      differences |= (operands[1][lane] ^ operands[1][first]) | (operands[3][lane] ^ operands[3][first]) |
                     (operands[2][lane] - operands[2][lane - 1] - size);
    return differences == 0;
  }

  /// Whether the lane stores what is there already, or what a lane before it is about to store.
  bool changesNothing(unsigned lane) const {
    for (unsigned other = lane; other-- > 0;)
      if ((mask >> other & 1) && address(other) == address(lane))
        return value(other) == value(lane);
    return std::memcmp(reinterpret_cast<const void*>(address(lane)), &operands[5][lane], size) == 0;
  }

  uint32_t site;
  uint32_t mask;
  const LaneValues* operands;
  Memory memory;
  uint64_t size;
  uint64_t alignment;
};

AccessChecker::AccessChecker(const SanitizerTables& tables, const std::vector<std::string>& objectNames,
                             Ordering& ordering, Findings& findings)
    : tables_(tables), objectNames_(objectNames), ordering_(ordering), findings_(findings) {
  for (const SanitizerSite& site : tables.sites)
    if (site.kind == Kind::Write || site.kind == Kind::AtomicWrite) {
      unsigned& shift = histories_[static_cast<size_t>(site.memory)].cellShift;
      shift = std::min<unsigned>(shift, std::countr_zero(std::min(site.size, site.alignment)));
    }
}

void AccessChecker::check(uint32_t site, uint32_t mask, const LaneValues* operands) {
  const SanitizerSite& description = tables_.sites[site];
  const Call call{site, mask, operands, description.memory, description.size, description.alignment};
  switch (description.kind) {
  case Kind::Read:
    return checkLanes<Kind::Read>(call, checkRuns(call, false));
  case Kind::Write:
    return checkLanes<Kind::Write>(call, checkRuns(call, true));
  case Kind::AtomicRead:
    return checkLanes<Kind::AtomicRead>(call, mask);
  default:
    return checkLanes<Kind::AtomicWrite>(call, mask);
  }
}

/// Neighbouring lanes mostly touch neighbouring cells, which nothing concurrent has touched.
uint32_t AccessChecker::checkRuns(const Call& call, bool writes) {
  constexpr unsigned shortestRun = 8;
  uint32_t left = call.mask;
  if (call.memory == Memory::Unshared ||
      call.size != uint64_t{1} << histories_[static_cast<size_t>(call.memory)].cellShift)
    return left;
  for (unsigned lane = std::countr_zero(left); lane < simdWidth;) {
    unsigned count = std::countr_one(call.mask >> lane);
    while (count >= shortestRun && !call.areConsecutive(lane, count))
      count /= 2;
    if (count < shortestRun || !checkRun(call, writes, lane, count))
      break;
    lane += count;
    left &= ~uint64_t{0} << lane;
  }
  return left;
}

bool AccessChecker::checkRun(const Call& call, bool writes, unsigned lane, unsigned count) {
  History& history = histories_[static_cast<size_t>(call.memory)];
  const uint64_t cell = call.address(lane) >> history.cellShift, first = cell % cellsPerPage;
  if (!call.isInBounds(lane) || !call.isInBounds(lane + count - 1) || !call.isAligned(lane) ||
      call.alignment > call.size || first + count > cellsPerPage)
    return false;
  Page& page = history.pageOf(cell);
  const uint32_t thread = call.thread(lane);
  for (const Stamps* stamps :
       {&page.writes, &page.reads.first, &page.reads.second, &page.atomics.first, &page.atomics.second})
    if (*stamps && !ordering_.allPrecede({stamps->get() + first, count}, thread, call.memory))
      return false;
  const auto bits = std::bit_cast<uint64_t>(
      Stamp{.thread = thread, .isJoint = false, .site = call.site, .time = ordering_.now()});
  Stamp* stamps = needed(writes ? page.writes : page.reads.first) + first;
  for (size_t i = 0; i < count; ++i)
    stamps[i] = std::bit_cast<Stamp>(bits + i);
  return true;
}

template <Kind AccessKind>
void AccessChecker::checkLanes(const Call& call, uint32_t mask) {
  History& history = histories_[static_cast<size_t>(call.memory)];
  const unsigned shift = history.cellShift;
  for (; mask; mask &= mask - 1) {
    const unsigned lane = std::countr_zero(mask);
    if (!call.isInBounds(lane) || !call.isAligned(lane)) [[unlikely]] {
      reportBadAddress(call, lane);
      continue;
    }
    if (call.memory == Memory::Unshared)
      continue;
    const uint64_t address = call.address(lane);
    if constexpr (AccessKind == Kind::AtomicRead || AccessKind == Kind::AtomicWrite)
      ordering_.accessAtomic(address, AccessKind == Kind::AtomicWrite);
    for (uint64_t cell = address >> shift; cell <= (address + call.size - 1) >> shift; ++cell)
      checkCell<AccessKind>(call, lane, history.pageOf(cell), cell % cellsPerPage);
  }
}

template <Kind AccessKind>
void AccessChecker::checkCell(const Call& call, unsigned lane, Page& page, size_t cell) {
  const uint32_t thread = call.thread(lane);
  const auto isConcurrent = [&](const Stamps& stamps) {
    return stamps && !ordering_.precedes(stamps[cell], thread, call.memory);
  };
  const auto checkAgainst = [&](const Witnesses& witnesses, std::optional<Kind> only = {}) {
    for (const Stamps* stamps : {&witnesses.first, &witnesses.second})
      if (isConcurrent(*stamps) && (!only || tables_.sites[(*stamps)[cell].site].kind == only)) [[unlikely]]
        reportRace(call, lane, (*stamps)[cell]);
  };

  Stamp stamp{.thread = thread, .isJoint = false, .site = call.site, .time = ordering_.now()};
  if (isConcurrent(page.writes)) [[unlikely]] {
    // Threads that store one value to one place, such as the result of simd_sum, agree on the outcome.
    const Stamp write = page.writes[cell];
    const bool isOwnSimdgroup =
        ordering_.isOfThisThreadgroup(write) && write.simdgroup() == stamp.simdgroup();
    if (AccessKind == Kind::Write ? call.changesNothing(lane) : write.isJoint && isOwnSimdgroup)
      stamp.isJoint = AccessKind == Kind::Write && isOwnSimdgroup;
    else
      reportRace(call, lane, write);
  }

  if constexpr (AccessKind == Kind::Write) {
    checkAgainst(page.reads);
    checkAgainst(page.atomics);
    needed(page.writes)[cell] = stamp;
  } else if constexpr (AccessKind == Kind::AtomicWrite) {
    checkAgainst(page.reads, Kind::Read);
    remember(page.atomics, cell, stamp, call.memory);
  } else {
    if constexpr (AccessKind == Kind::Read)
      checkAgainst(page.atomics);
    remember(page.reads, cell, stamp, call.memory);
  }
}

inline void AccessChecker::remember(Witnesses& witnesses, size_t cell, Stamp stamp, Memory memory) const {
  Stamp& first = needed(witnesses.first)[cell];
  if (ordering_.precedes(first, stamp.thread, memory)) {
    first = stamp;
    return;
  }
  // An access of an earlier threadgroup conflicts with whatever the new one would.
  if (!ordering_.isOfThisThreadgroup(first))
    return;
  Stamp& second = needed(witnesses.second)[cell];
  if (stamp.simdgroup() != first.simdgroup() || ordering_.precedes(second, stamp.thread, memory))
    second = stamp;
}

void AccessChecker::reportBadAddress(const Call& call, unsigned lane) {
  const bool isInBounds = call.isInBounds(lane);
  findings_.add(
      isInBounds ? Findings::Kind::Misaligned : Findings::Kind::OutOfBounds, call.site, call.site, [&] {
        const Kind kind = tables_.sites[call.site].kind;
        return fmt::format(
            "{} {} {} {} at byte offset {}; {}\n    {}", isInBounds ? "misaligned" : "out of bounds",
            nameOf(kind), kind == Kind::Read || kind == Kind::AtomicRead ? "from" : "to",
            objectNames_.at(call.object(lane)), static_cast<int64_t>(call.offset(lane)),
            isInBounds ? fmt::format("its type needs an address that is a multiple of {}", call.alignment)
                       : fmt::format("it has {} bytes", call.extent(lane)),
            findings_.placeOf(call.site, {ordering_.threadgroup(), call.thread(lane)}));
      });
}

void AccessChecker::reportRace(const Call& call, unsigned lane, Stamp earlier) {
  findings_.add(Findings::Kind::Race, earlier.site, call.site, [&] {
    const auto describe = [&](uint32_t site, ThreadId thread) {
      return fmt::format("\n    {} {}", nameOf(tables_.sites[site].kind), findings_.placeOf(site, thread));
    };
    std::string text = fmt::format("data race{} on {} at byte offset {}",
                                   ordering_.isOfThisThreadgroup(earlier) ? "" : " between threadgroups",
                                   objectNames_.at(call.object(lane)), call.offset(lane));
    if (ordering_.lacksOnlyFlag(earlier, call.thread(lane)))
      text += fmt::format("; the barrier between lacks mem_flags::mem_{}",
                          call.memory == Memory::Device ? "device" : "threadgroup");
    return text + describe(earlier.site, ordering_.threadOf(earlier)) +
           describe(call.site, {ordering_.threadgroup(), call.thread(lane)});
  });
}

} // namespace ingot::cpu
