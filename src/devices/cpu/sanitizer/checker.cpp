#include "devices/cpu/sanitizer/checker.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>

namespace ingot::cpu {

using Kind = SanitizerSite::Kind;

Checker::Checker(const SanitizedLaunch& launch, std::pmr::memory_resource& arena, UndoLog* undoLog)
    : Worker{.scratch = static_cast<std::byte*>(
                 arena.allocate(launch.executable.code.scratchSize() + 1, scratchAlignment)),
             .interrupted = &launch.interrupted,
             .hook = serve},
      executable_(launch.executable), header_(launch.header), tables_(executable_.sanitizerTables),
      findings_(header_, tables_),
      accesses_(tables_, executable_.objectNames, ordering_, findings_, arena, undoLog),
      barriers_(tables_, ordering_, findings_) {
  // What follows from an uninitialised value is then the same in every run.
  std::memset(scratch, 0, executable_.code.scratchSize());
}

void Checker::run(uint64_t threadgroup) {
  ordering_.beginThreadgroup();
  barriers_.beginThreadgroup();
  executable_.code.run(reinterpret_cast<const std::byte*>(&header_), this, threadgroup, threadgroup + 1);
  if (lacksMemory_)
    throw std::bad_alloc();
}

/// No exception may pass through the kernel.
void Checker::serve(Worker* worker, uint32_t site, uint32_t mask, const LaneValues* operands) noexcept {
  auto& checker = static_cast<Checker&>(*worker);
  try {
    if (mask && !checker.lacksMemory_)
      checker.handle(site, mask, operands);
  } catch (const std::bad_alloc&) {
    checker.lacksMemory_ = true;
  }
}

void Checker::handle(uint32_t site, uint32_t mask, const LaneValues* operands) {
  const auto operand = [&](unsigned index) { return operands[index][std::countr_zero(mask)]; };
  const ThreadId thread{ordering_.threadgroup(), static_cast<uint32_t>(operand(0))};
  switch (tables_.sites[site].kind) {
  case Kind::Read:
  case Kind::Write:
  case Kind::AtomicRead:
  case Kind::AtomicWrite:
    return accesses_.check(site, mask, operands);
  case Kind::Fence:
    return ordering_.passFence();
  case Kind::Barrier:
    return ordering_.passThreadgroupBarrier(operand(1));
  case Kind::BarrierArrival:
    return barriers_.arrive(site, mask, operands);
  case Kind::BarrierDeparture:
    return barriers_.depart(thread.index / simdWidth);
  case Kind::SimdgroupBarrier:
    return ordering_.passSimdgroupBarrier(thread.index / simdWidth, operand(1));
  case Kind::Join:
    return barriers_.join(site, mask, operands);
  case Kind::ResetShadow:
    std::memset(reinterpret_cast<void*>(operand(1)), neverWritten,
                operand(2) == UINT64_MAX ? header_.dynamicThreadgroupMemory : operand(2));
    return;
  case Kind::UndefinedInBranch:
    return reportUndefined("used in a branch", site, thread, operand(1));
  case Kind::UndefinedInAddress:
    return reportUndefined("used in an address", site, thread, operand(1));
  case Kind::UndefinedInStore:
    return reportUndefined("stored", site, thread, operand(1));
  case Kind::TanhOverflow:
    return findings_.add(Findings::Kind::NotPortable, site, site, [&] {
      return "not portable: fast::tanh of more than 44 is NaN on Apple GPUs; use precise::tanh\n    "
             "called " +
             findings_.placeOf(site, thread);
    });
  }
}

void Checker::reportUndefined(const char* use, uint32_t site, ThreadId thread, uint64_t shadow) {
  findings_.add(Findings::Kind::UndefinedValue, site, site, [&] {
    const std::vector<std::string>& origins = tables_.undefinedValues;
    return fmt::format("{}\n    {} {}",
                       shadow - 1 < origins.size() ? origins[shadow - 1] : "uninitialised value", use,
                       findings_.placeOf(site, thread));
  });
}

} // namespace ingot::cpu
