#include "devices/cpu/execution.h"

#include "core/arithmetic.h"
#include "devices/cpu/partial_sums.h"
#include "devices/cpu/sanitizer/sanitizer.h"
#include "devices/cpu/thread_pool.h"
#include "devices/portable/launch.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <pthread.h>

namespace ingot::cpu {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<float>;

/// Less work than this is done before a helper could have joined.
constexpr float worthSharing = 8e-6f;
/// Enough work to hide the cost of claiming it.
constexpr float leastPiece = 2e-6f;
/// A word from each of this many threads is more than a core's share of any cache.
constexpr float worthStreaming = 8 << 20;

/// This thread's memory for threadgroup and private variables; null if there is no room.
std::byte* scratchOfThisThread(uint64_t size) {
  // A thread_local with a destructor would be gone by the time that a static Stream finishes its work at
  // exit.
  thread_local void* data = nullptr;
  thread_local uint64_t capacity = 0;
  if (!data || size > capacity) [[unlikely]] {
    static const pthread_key_t freedWithThread = [] {
      pthread_key_t key{};
      pthread_key_create(&key, std::free);
      return key;
    }();
    std::free(data);
    capacity = roundUp(size + 1, scratchAlignment);
    data = std::aligned_alloc(scratchAlignment, capacity);
    pthread_setspecific(freedWithThread, data);
  }
  return static_cast<std::byte*>(data);
}

class Execution {
public:
  Execution(const Plan& plan, LaunchHeader& header, const std::atomic<uint32_t>& interrupted)
      : plan_(plan), header_(header), interrupted_(interrupted),
        scratchSize_(std::max(plan.executable->code.scratchSize(),
                              plan.interior ? plan.interior->code.scratchSize() : 0)),
        count_(portable::threadgroupCount(header)) {
    header.launch = 1;
    header.fault = reinterpret_cast<uint64_t>(&fault_);
  }

  void run() {
    const bool isSanitized = !plan_.executable->sanitizerTables.sites.empty();
    if (isSanitized)
      runSanitized(*plan_.executable, header_, interrupted_);
    else if (plan_.expectedSeconds < worthSharing || count_ == 1)
      runWhileCheap();
    if (!isSanitized && ownCount_ < count_)
      runShared();

    if (ownCount_)
      plan_.secondsPerThread->store(ownTime_.count() * float(count_) /
                                        (float(ownCount_) * portable::threadCount(header_)),
                                    std::memory_order_relaxed);
    if (lacksScratch_)
      throw OutOfMemoryError(
          fmt::format("kernel '{}': out of memory for the {} bytes of a threadgroup's variables",
                      plan_.executable->kernelName, scratchSize_));
    if (fault_.launch)
      throw portable::faultError(fault_, *plan_.executable);
  }

private:
  /// The cost may depend on the arguments, so the expectation is put to the test in growing steps.
  void runWhileCheap() {
    const Clock::time_point start = Clock::now();
    for (uint64_t step = 1; ownCount_ < count_ && ownTime_.count() < 2 * worthSharing; step *= 8) {
      const uint64_t last = std::min(ownCount_ + step, count_);
      runThreadgroups(std::exchange(ownCount_, last), last);
      ownTime_ = Clock::now() - start;
    }
  }

  void runShared() {
    const float each =
        ownCount_ ? ownTime_.count() / float(ownCount_) : plan_.expectedSeconds / float(count_);
    const auto grain = uint64_t(std::clamp(leastPiece / each, 1.0f, 1024.0f));
    std::optional<PartialSums> sums;
    if (!plan_.interior && PartialSums::pay(*plan_.executable, header_))
      sums.emplace(*plan_.executable, header_);
    ThreadPool::instance().run(ownCount_, count_, grain, [&](uint64_t first, uint64_t last, unsigned thread) {
      const LaunchHeader* ownBlock = sums ? sums->blockOf(thread) : nullptr;
      if (thread)
        return runThreadgroups(first, last, ownBlock);
      const Clock::time_point start = Clock::now();
      runThreadgroups(first, last, ownBlock);
      ownTime_ += Clock::now() - start;
      ownCount_ += last - first;
    });
    if (sums)
      sums->finish();
  }

  void runThreadgroups(uint64_t first, uint64_t last, const LaunchHeader* ownBlock = nullptr) {
    Worker worker{.scratch = scratchOfThisThread(scratchSize_),
                  .interrupted = &interrupted_,
                  .ownsSums = ownBlock != nullptr,
                  .streamsResults = portable::threadCount(header_) > worthStreaming};
    if (!worker.scratch) {
      lacksScratch_ = true;
      return;
    }
    // A kernel without loops does not poll the flag.
    constexpr uint64_t longestRun = 1 << 16;
    while (first < last && !interrupted_.load(std::memory_order_relaxed)) {
      const auto [executable, end] =
          plan_.interior ? runFrom(first) : Run{plan_.executable, first + longestRun};
      const uint64_t stop = std::min(end, last);
      executable->code.run(reinterpret_cast<const std::byte*>(ownBlock ? ownBlock : &header_), &worker, first,
                           stop);
      first = stop;
    }
#ifdef __x86_64__
    if (worker.streamsResults)
      __builtin_ia32_sfence();
#endif
  }

  struct Run {
    const Executable* executable;
    uint64_t end;
  };

  /// The threadgroups from `first` on, within its row, that are all whole or all at the edge.
  Run runFrom(uint64_t first) const {
    const auto whole = [&](size_t axis) { return header_.threads[axis] / header_.threadgroupSize[axis]; };
    const uint64_t row = first / header_.threadgroups[0];
    const uint64_t rowStart = row * header_.threadgroups[0];
    if (first - rowStart < whole(0) && row % header_.threadgroups[1] < whole(1) &&
        row / header_.threadgroups[1] < whole(2))
      return {plan_.interior, rowStart + whole(0)};
    return {plan_.executable, rowStart + header_.threadgroups[0]};
  }

  const Plan& plan_;
  const LaunchHeader& header_;
  const std::atomic<uint32_t>& interrupted_;
  const uint64_t scratchSize_;
  const uint64_t count_;
  std::atomic<bool> lacksScratch_ = false;
  Fault fault_{};

  /// The calling thread's part, away from what the helpers read.
  alignas(cacheLineSize) uint64_t ownCount_ = 0;
  Seconds ownTime_{};
};

} // namespace

void execute(const Plan& plan, LaunchHeader& header, const std::atomic<uint32_t>& interrupted) {
  Execution(plan, header, interrupted).run();
}

} // namespace ingot::cpu
