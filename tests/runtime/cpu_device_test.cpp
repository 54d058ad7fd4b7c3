#include "runtime/child_process.h"
#include "support/device_test.h"

#include <csignal>
#include <fstream>
#include <thread>

#include <sys/resource.h>

namespace ingot::test {
namespace {

using namespace std::chrono_literals;

class CpuDevice : public testing::Test {
protected:
  Kernel compile(std::string_view source) const { return Library(device, withPrelude(source)).kernel("k"); }

  /// Whether a launch that is large enough for the pool gives the right result.
  bool squares() const {
    constexpr uint32_t count = 1 << 20;
    const Buffer out(device, count * sizeof(uint32_t));
    stream.launch(
        compile("kernel void k(device uint* out, uint i [[thread_position_in_grid]]) { out[i] = i * i; }"),
        count, out);
    const Event done;
    stream.signal(done);
    done.wait();
    stream.wait();
    uint32_t i = 0;
    return std::ranges::all_of(out.read<uint32_t>(),
                               [&](uint32_t square) { return ++i, square == (i - 1) * (i - 1); });
  }

  /// The threads of this process, but for those that serve streams.
  static int workingThreads() {
    int count = 0;
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task"))
      count += contentsOf(thread.path() / "comm") != "ingot stream\n";
    return count;
  }

  const Device device{"cpu"};
  const Stream stream{device};
};

TEST_F(CpuDevice, WorksInAForkedChildAndStillInItsParent) {
  ASSERT_TRUE(squares());
  EXPECT_TRUE(succeeds(startChild([&] { return squares(); })));
  EXPECT_TRUE(squares());
}

TEST_F(CpuDevice, UsesAsManyThreadsAsAskedFor) {
  for (const int threads : {1, 7}) {
    const ScopedVariable variable("INGOT_THREADS", std::to_string(threads));
    EXPECT_TRUE(succeeds(startChild([&] { return squares() && workingThreads() == threads; }))) << threads;
  }
}

TEST_F(CpuDevice, UsesOnlyTheProcessorsThatTheProcessMayRunOn) {
  const ScopedVariable unset("INGOT_THREADS", "");
  EXPECT_TRUE(succeeds(startChild([&] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0 && squares() && workingThreads() == 1;
  })));
}

TEST_F(CpuDevice, LetsItsWorkersSleepWhenIdle) {
  const ScopedVariable variable("INGOT_THREADS", "4");
  EXPECT_TRUE(succeeds(startChild([&] {
    const auto runningThreads = [] {
      int count = 0;
      for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task"))
        count += contentsOf(thread.path() / "stat").find(") R ") != std::string::npos;
      return count;
    };
    const bool isRight = squares();
    while (runningThreads() > 1)
      std::this_thread::sleep_for(1ms);
    return isRight;
  })));
}

TEST_F(CpuDevice, StopsAnEndlessKernelFromASignalHandler) {
  const Kernel endless = compile(R"(
    kernel void k(device atomic_int* started, device const int* never) {
      atomic_store_explicit(started, 1, memory_order_relaxed);
      while (*never == 0) {}
    })");
  const Buffer started(device, 4);
  const Buffer never(device, 4);
  const auto previous = std::signal(SIGINT, [](int) { interrupt(); });
  const std::jthread user([&] {
    while (!std::atomic_ref(*started.data<int>()).load())
      std::this_thread::sleep_for(1ms);
    std::raise(SIGINT);
  });
  stream.launch(endless, 1 << 20, started, never);
  stream.launch(endless, 1 << 20, started, never);
  EXPECT_THROW(stream.wait(), Interrupted);
  std::signal(SIGINT, previous);
  EXPECT_TRUE(squares());
}

TEST_F(CpuDevice, InterruptsOneThreadThatTheOthersOfItsThreadgroupWaitFor) {
  const Library library(device, withPrelude(R"(
    kernel void k(device atomic_int* started, device atomic_int* never, device int* out,
                  uint t [[thread_index_in_threadgroup]]) {
      atomic_store_explicit(started, 1, memory_order_relaxed);
      if (t == 0)
        while (atomic_load_explicit(never, memory_order_relaxed) == 0) {}
      threadgroup_barrier(mem_flags::mem_device);
      out[t] += 1;
    })"));
  const Buffer started(device, 4);
  const std::jthread user([&] {
    while (!std::atomic_ref(*started.data<int>()).load())
      std::this_thread::sleep_for(1ms);
    interrupt();
  });
  stream.launch(library.kernel("k"), Grid::threads(256, 256), started, Buffer(device, 4),
                Buffer(device, 1024));
  EXPECT_THROW(stream.wait(), Interrupted);
}

TEST_F(CpuDevice, ForgetsAnInterruptionThatFoundNothingToStop) {
  interrupt();
  EXPECT_TRUE(squares());
}

TEST_F(CpuDevice, RecoversWhenTheSystemRefusesMemory) {
  ASSERT_TRUE(squares());
  EXPECT_TRUE(succeeds(startChild([&] {
    constexpr uint64_t size = 256 << 20;
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit limit{pages * getpagesize() + size + size / 2, RLIM_INFINITY};
    setrlimit(RLIMIT_AS, &limit);
    Buffer first(device, size);
    if (!testing::Value([&] { Buffer(device, size); }, throwsWith<OutOfMemoryError>("268435456")))
      return false;
    // Now in the pool, it must make way for one of another size.
    first = {};
    return Buffer(device, size + size / 8).data() != nullptr;
  })));
}

} // namespace
} // namespace ingot::test
