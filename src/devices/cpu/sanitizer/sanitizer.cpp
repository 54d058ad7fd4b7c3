#include "devices/cpu/sanitizer/sanitizer.h"

#include "devices/cpu/sanitizer/accesses.h"
#include "devices/cpu/sanitizer/barriers.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>

namespace ingot::cpu {
namespace {

using Kind = SanitizerSite::Kind;

/// Where the records of a launch start. Fresh memory costs more in page faults than the checks themselves, so
/// this much is handed on to the next launch.
class KeptMemory {
public:
  static constexpr size_t size = 64 << 20;

  KeptMemory() : data_(spare_.exchange(nullptr)) {
    if (!data_)
      data_ = new std::byte[size];
  }
  KeptMemory(const KeptMemory&) = delete;
  ~KeptMemory() { delete[] spare_.exchange(data_); }

  std::byte* data() const { return data_; }

private:
  static inline std::atomic<std::byte*> spare_ = nullptr;
  std::byte* data_;
};

class Sanitizer : Worker {
public:
  Sanitizer(const Executable& executable, const LaunchHeader& header, std::byte* scratch,
            const std::atomic<uint32_t>& interrupted)
      : Worker{.scratch = scratch, .interrupted = &interrupted, .hook = serve}, executable_(executable),
        header_(header), tables_(executable.sanitizerTables), findings_(header, tables_),
        accesses_(tables_, executable.objectNames, ordering_, findings_, arena_),
        barriers_(tables_, ordering_, findings_) {}

  void run() {
    const uint64_t count =
        uint64_t{header_.threadgroups[0]} * header_.threadgroups[1] * header_.threadgroups[2];
    for (uint64_t group = 0; group < count && !lacksMemory_ && !interrupted->load(std::memory_order_relaxed);
         ++group) {
      ordering_.beginThreadgroup();
      barriers_.beginThreadgroup();
      executable_.code.entry()(reinterpret_cast<const std::byte*>(&header_), this, group, group + 1);
    }
    if (lacksMemory_)
      throw OutOfMemoryError(
          fmt::format("kernel '{}': out of memory for the sanitizer's records", executable_.kernelName));
    findings_.raise(executable_.kernelName);
  }

private:
  /// No exception may pass through the kernel.
  static void serve(Worker* worker, uint32_t site, uint32_t mask, const LaneValues* operands) noexcept {
    auto& sanitizer = static_cast<Sanitizer&>(*worker);
    try {
      if (mask && !sanitizer.lacksMemory_)
        sanitizer.handle(site, mask, operands);
    } catch (const std::bad_alloc&) {
      sanitizer.lacksMemory_ = true;
    }
  }

  void handle(uint32_t site, uint32_t mask, const LaneValues* operands) {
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

  void reportUndefined(const char* use, uint32_t site, ThreadId thread, uint64_t shadow) {
    findings_.add(Findings::Kind::UndefinedValue, site, site, [&] {
      const std::vector<std::string>& origins = tables_.undefinedValues;
      return fmt::format("{}\n    {} {}",
                         shadow - 1 < origins.size() ? origins[shadow - 1] : "uninitialised value", use,
                         findings_.placeOf(site, thread));
    });
  }

  const Executable& executable_;
  const LaunchHeader& header_;
  const SanitizerTables& tables_;
  Findings findings_;
  Ordering ordering_;
  KeptMemory keptMemory_;
  std::pmr::monotonic_buffer_resource arena_{keptMemory_.data(), KeptMemory::size};
  AccessChecker accesses_;
  BarrierChecker barriers_;
  bool lacksMemory_ = false;
};

} // namespace

void runSanitized(const Executable& executable, const LaunchHeader& header, std::byte* scratch,
                  const std::atomic<uint32_t>& interrupted) {
  Sanitizer(executable, header, scratch, interrupted).run();
}

} // namespace ingot::cpu
