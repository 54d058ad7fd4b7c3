#include "devices/cpu/sanitizer/speculation.h"

#include "devices/cpu/interruption.h"
#include "devices/cpu/thread_pool.h"

#include <algorithm>
#include <list>
#include <map>

namespace ingot::cpu {
namespace {

/// Cores that all scatter over one buffer each keep records of all of it. This ends the attempt before that
/// takes the machine's memory.
class Budget : public std::pmr::memory_resource {
public:
  explicit Budget(const SanitizedLaunch& launch) {
    constexpr uint64_t recordBytesPerByte = 12;
    const Executable& executable = launch.executable;
    const auto* block = reinterpret_cast<const std::byte*>(&launch.header);
    for (size_t argument = 0; argument < executable.layout.offsets.size(); ++argument)
      if (!executable.variant.inlineSizes[argument])
        limit_ += recordBytesPerByte *
                  reinterpret_cast<const Binding*>(block + executable.layout.offsets[argument])->extent;
    for (const MemoryRange& range : std::span(reinterpret_cast<const MemoryRange*>(launch.header.resources),
                                              launch.header.resourceCount))
      limit_ += recordBytesPerByte * range.extent;
  }

  bool isSpent() const { return used_.load(std::memory_order_relaxed) > limit_; }

private:
  void* do_allocate(size_t size, size_t alignment) override {
    used_ += size;
    return std::pmr::new_delete_resource()->allocate(size, alignment);
  }
  void do_deallocate(void* data, size_t size, size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(data, size, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  uint64_t limit_ = 256 << 20;
  std::atomic<uint64_t> used_ = 0;
};

struct alignas(128) Core {
  Core(const SanitizedLaunch& launch, std::span<std::byte> memory, Budget& budget,
       std::atomic<uint64_t>& clock)
      : arena(memory.data(), memory.size(), &budget), undoLog(arena, clock),
        checker(launch, arena, &undoLog) {}

  std::pmr::monotonic_buffer_resource arena;
  UndoLog undoLog;
  Checker checker;
};

class Speculation {
public:
  Speculation(const SanitizedLaunch& launch, std::span<std::byte> memory)
      : launch_(launch), memory_(memory), budget_(launch) {
    stop_.lower();
  }

  bool run() {
    ThreadPool::instance().run(
        0, launch_.threadgroupCount(), 1,
        [&](uint64_t first, uint64_t last, unsigned thread) { runThreadgroups(first, last, thread); });
    if (lacksMemory_)
      throw std::bad_alloc();
    const auto isClean = [](const Core& core) { return core.checker.findings().isEmpty(); };
    if (launch_.interrupted || (!*stop_ && std::ranges::all_of(cores_, isClean) && !coresMeet()))
      return true;
    undo();
    return false;
  }

private:
  /// A finding stops nothing, since a later threadgroup may be waiting for one that has yet to run.
  void runThreadgroups(uint64_t first, uint64_t last, unsigned thread) try {
    Checker& checker = coreOf(thread).checker;
    for (; first < last && !launch_.interrupted && !*stop_; ++first) {
      checker.run(first);
      if (budget_.isSpent())
        *stop_ = 1;
    }
  } catch (const std::bad_alloc&) {
    lacksMemory_ = true;
    *stop_ = 1;
  }

  Core& coreOf(unsigned thread) {
    if (!byThread_[thread]) {
      const std::lock_guard lock(mutex_);
      const size_t share = memory_.size() / byThread_.size();
      byThread_[thread] = &cores_.emplace_back(SanitizedLaunch{launch_.executable, launch_.header, *stop_},
                                               memory_.subspan(thread * share, share), budget_, clock_);
    }
    return *byThread_[thread];
  }

  /// Whether any core wrote what another read or wrote.
  bool coresMeet() const {
    std::map<uint64_t, std::vector<const History*>> visitors;
    for (const Core& core : cores_)
      for (const uint64_t region : core.checker.deviceHistory().regions())
        visitors[region].push_back(&core.checker.deviceHistory());
    std::erase_if(visitors, [](const auto& region) { return region.second.size() == 1; });
    const std::vector<std::pair<uint64_t, std::vector<const History*>>> shared(visitors.begin(),
                                                                               visitors.end());

    std::atomic<bool> meet = false;
    ThreadPool::instance().run(0, shared.size(), 1, [&](uint64_t first, uint64_t last, unsigned) {
      for (const auto& [region, histories] : std::span(shared).subspan(first, last - first))
        for (uint64_t page = 0; page < History::pagesPerRegion; ++page)
          if (meetIn(region * History::pagesPerRegion + page, histories))
            meet = true;
    });
    return meet;
  }

  static bool meetIn(uint64_t page, std::span<const History* const> histories) {
    if (std::ranges::count_if(histories, [&](const History* history) { return history->hasSeen(page); }) < 2)
      return false;
    History::Footprint all;
    for (const History* history : histories) {
      const History::Footprint own = history->footprintOf(page);
      if (((own.written & (all.written | all.read)) | (own.read & all.written)).any())
        return true;
      all.written |= own.written;
      all.read |= own.read;
    }
    return false;
  }

  /// The earliest snapshot of those who wrote a byte was taken before any did, so it is restored last.
  void undo() const {
    std::vector<std::pair<const UndoLog::Snapshot*, const History*>> snapshots;
    for (const Core& core : cores_)
      for (const UndoLog::Snapshot* snapshot : core.undoLog.snapshots())
        snapshots.emplace_back(snapshot, &core.checker.deviceHistory());
    std::ranges::sort(snapshots, std::greater(), [](const auto& entry) { return entry.first->time; });
    for (const auto& [snapshot, history] : snapshots)
      snapshot->restoreWritten(*history);
    *reinterpret_cast<Fault*>(launch_.header.fault) = {};
  }

  const SanitizedLaunch& launch_;
  const std::span<std::byte> memory_;
  Budget budget_;
  /// Also ends the loops of threadgroups that wait for one which will not run now.
  InterruptFlag stop_;
  std::mutex mutex_;
  /// Those that have joined in.
  std::list<Core> cores_;
  std::vector<Core*> byThread_{ThreadPool::instance().size()};
  std::atomic<bool> lacksMemory_ = false;
  alignas(128) std::atomic<uint64_t> clock_ = 0;
};

} // namespace

bool trySideBySide(const SanitizedLaunch& launch, std::span<std::byte> memory) {
  return Speculation(launch, memory).run();
}

} // namespace ingot::cpu
