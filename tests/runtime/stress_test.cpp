// These also run under ThreadSanitizer and AddressSanitizer, which is where most of them could fail.
#include "support/device_test.h"

#include <random>
#include <thread>

namespace ingot::test {
namespace {

using testing::Each;
using testing::ElementsAre;

INGOT_DEVICE_SUITE(Stress);

constexpr const char* increment =
    "kernel void increment(device int* data, uint i [[thread_position_in_grid]]) { ++data[i]; }";

constexpr int threadCount = 6;

void onManyThreads(const std::function<void(int)>& function) {
  std::vector<std::jthread> threads(threadCount);
  for (int thread = 0; thread < threadCount; ++thread)
    threads[thread] = std::jthread(function, thread);
}

TEST_P(Stress, ManyThreadsShareOneStream) {
  const Kernel incrementing = kernel(increment);
  const Buffer data = zeros<int>(1 << 16);
  int hostCalls = 0;
  onManyThreads([&](int thread) {
    for (int round = 0; round < 300; ++round) {
      stream.launch(incrementing, round % 10 ? 1 : 1 << 16, data);
      if (round % 30 == thread)
        stream.enqueue([&] { ++hostCalls; });
      if (round % 7 == thread)
        thread % 2 ? stream.wait() : stream.flush();
      if (round % 50 == 0)
        stream.setTiming(round % 100 == 0);
    }
  });
  const std::vector<int> counts = read<int>(data);
  EXPECT_EQ(counts.front(), threadCount * 300);
  EXPECT_EQ(counts.back(), threadCount * 30);
  EXPECT_EQ(hostCalls, threadCount * 10);
}

TEST_P(Stress, ManyThreadsCompileAllocateAndLaunchOnStreamsOfTheirOwn) {
  onManyThreads([&](int thread) {
    std::mt19937 random(thread);
    const Library shared(device, R"(
      kernel void up(device int* data, uint i [[thread_position_in_grid]]) { data[i] += 3; }
      kernel void down(device int* data, uint i [[thread_position_in_grid]]) { data[i] -= 1; })");
    for (int round = 0; round < 30; ++round) {
      const Stream own(device);
      const size_t count = 1 + random() % 300'000;
      const Buffer data = zeros<int>(count);
      const Buffer copy = zeros<int>(count);
      own.launch(shared.kernel("up"), count, data);
      own.launch(shared.kernel("down"), count, data);
      own.copy(copy, data);
      own.wait();
      ASSERT_TRUE(copy.read<int>() == std::vector(count, 2));
      if (round % 10 == thread)
        device.trim();
    }
  });
}

TEST_P(Stress, StreamsPassATurnAroundByOneEvent) {
  constexpr int rounds = 100;
  const Kernel incrementing = kernel(increment);
  const Buffer data = zeros<int>(1);
  const Event turn;
  std::vector<int> order;
  onManyThreads([&](int thread) {
    const Stream own(device);
    for (int value = thread; value < rounds * threadCount; value += threadCount) {
      own.waitFor(turn, value);
      own.launch(incrementing, 1, data);
      own.enqueue([&order, value] { order.push_back(value); });
      own.signal(turn, value + 1);
    }
  });
  turn.wait(rounds * threadCount);
  EXPECT_THAT(data.read<int>(), ElementsAre(rounds * threadCount));
  EXPECT_TRUE(std::ranges::is_sorted(order));
}

TEST_P(Stress, WorkInFlightKeepsWhatItUsesAlive) {
  const Event go;
  const Event done;
  const Buffer result = zeros<int>(1000);
  {
    const Stream doomed(device);
    const Buffer scratch = Heap(device, 8192).place(256, result.size());
    doomed.waitFor(go);
    doomed.copy(scratch, buffer(std::vector(1000, 41)));
    doomed.launch(kernel(increment, {.defines = {{"UNIQUE", "1"}}}), 1000, scratch);
    doomed.copy(result, scratch);
    doomed.signal(done);
  }
  // Whatever was let go too early is now evicted, freed or overwritten.
  for (int i = 0; i < 64; ++i)
    Library(device, "// " + std::to_string(i));
  buffer(std::vector(1000, -1));
  device.trim();
  go.signal();
  done.wait();
  EXPECT_THAT(result.read<int>(), Each(42));
}

TEST_P(Stress, TheProcessExitsWithWorkPending) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exitEarly = [&] {
    const Kernel incrementing = kernel(increment);
    const Buffer data = zeros<int>(1 << 22);
    for (int i = 0; i < 100; ++i)
      device.stream().launch(incrementing, 1 << 22, data);
    device.stream().flush();
    static const Stream held(device);
    held.waitFor(Event());
    held.launch(incrementing, 1, data);
    held.flush();
    static const Stream unflushed(device);
    unflushed.launch(incrementing, 1 << 22, data);
    unflushed.wait();
    unflushed.launch(incrementing, 1 << 22, data);
    std::exit(7);
  };
  EXPECT_EXIT(exitEarly(), testing::ExitedWithCode(7), "");
}

} // namespace
} // namespace ingot::test
