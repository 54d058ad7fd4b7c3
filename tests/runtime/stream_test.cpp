#include "support/device_test.h"

#include <future>

namespace ingot::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

INGOT_DEVICE_SUITE(Streams);

/// Appends a decimal digit, so that the result spells out the order of launches.
constexpr const char* append =
    "kernel void append(device int* n, constant int& digit) { *n = *n * 10 + digit; }";

TEST_P(Streams, RunHostFunctionsBetweenLaunches) {
  const Buffer n = zeros<int>(1);
  int* value = n.data<int>();
  stream.launch(kernel(append), 1, n, 1);
  stream.enqueue([=] { *value = *value * 10 + 2; });
  stream.launch(kernel(append), 1, n, 3);
  EXPECT_THAT(read<int>(n), ElementsAre(123));
}

TEST_P(Streams, RaiseWhatAHostFunctionThrowsAndGoOn) {
  const Buffer n = zeros<int>(1);
  stream.enqueue([] { throw std::logic_error("first"); });
  stream.enqueue([] { throw std::logic_error("second"); });
  stream.launch(kernel(append), 1, n, 4);
  EXPECT_THAT([&] { stream.wait(); }, throwsWith<std::logic_error>("first"));
  EXPECT_THAT(read<int>(n), ElementsAre(4));
}

TEST_P(Streams, SkipHostFunctionsOnceTheyAreCancelled) {
  const CancellationToken token;
  std::string calls;
  stream.enqueue([&] { calls += 'a', token.cancel(); }, token);
  stream.enqueue([&] { calls += 'b'; }, token);
  stream.enqueue([&] { calls += 'c'; });
  stream.wait();
  EXPECT_EQ(calls, "ac");
}

TEST_P(Streams, LetAHostFunctionAddWorkButNotWaitForIt) {
  const Buffer n = zeros<int>(1);
  const Kernel appending = kernel(append);
  stream.enqueue([&] {
    stream.launch(appending, 1, n, 5);
    stream.wait();
  });
  EXPECT_THAT([&] { stream.wait(); }, throwsWith<ArgumentError>("own stream"));
  EXPECT_THAT(read<int>(n), ElementsAre(5));
}

TEST_P(Streams, AreOrderedAmongThemselvesByEvents) {
  const Stream other(device);
  const Event event;
  const Buffer n = zeros<int>(1);
  other.waitFor(event, 1);
  other.launch(kernel(append), 1, n, 2);
  other.signal(event, 2);
  stream.launch(kernel(append), 1, n, 1);
  stream.signal(event, 1);
  stream.waitFor(event, 2);
  stream.launch(kernel(append), 1, n, 3);
  EXPECT_THAT(read<int>(n), ElementsAre(123));
}

TEST_P(Streams, ThatWaitForAnEventHoldUpNoOthers) {
  const Event go;
  const Kernel appending = kernel(append);
  std::vector<std::pair<Stream, Buffer>> held;
  for (int i = 0; i < 100; ++i) {
    const auto& [waiting, n] = held.emplace_back(Stream(device), zeros<int>(1));
    waiting.waitFor(go);
    waiting.launch(appending, 1, n, 7);
    waiting.flush();
  }
  stream.signal(go);
  for (const auto& [waiting, n] : held) {
    waiting.wait();
    EXPECT_THAT(n.read<int>(), ElementsAre(7));
  }
}

TEST_P(Streams, TakeAnyAmountOfWorkBehindAnEventThatTheCallerWillSignal) {
  const Kernel count = kernel("kernel void count(device int* n) { ++*n; }");
  const Buffer n = zeros<int>(1);
  const Event go;
  stream.waitFor(go);
  for (int i = 0; i < 5000; ++i)
    stream.launch(count, 1, n);
  go.signal();
  EXPECT_THAT(read<int>(n), ElementsAre(5000));
}

TEST_P(Streams, FinishTheirWorkWhenReleased) {
  const Buffer n = zeros<int>(1);
  Stream(device).launch(kernel(append), 1, n, 6);
  EXPECT_THAT(n.read<int>(), ElementsAre(6));
}

TEST_P(Streams, PrintAnErrorThatNoWaitRaised) {
  testing::internal::CaptureStderr();
  Stream(device).launch(kernel("kernel void stray(device int* out) { out[1] = 1; }"), 1, zeros<int>(1));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("out of bounds"));
}

TEST_P(Streams, MayBeReleasedByTheirOwnHostFunction) {
  const Event go;
  const Event done;
  {
    const Stream doomed(device);
    doomed.waitFor(go);
    doomed.enqueue([doomed] {});
    doomed.signal(done);
  }
  go.signal();
  EXPECT_TRUE(done.wait(1, 60s));
}

TEST_P(Streams, TimeEachLaunchOnRequest) {
  const Buffer n = zeros<int>(1);
  stream.launch(kernel(append), 1, n, 1);
  stream.setTiming(true);
  stream.launch(kernel("kernel void clear(device int* n) { *n = 0; }"), 1, n);
  stream.fill(n, 0);
  stream.launch(kernel(append), 1, n, 1);
  stream.setTiming(false);
  stream.launch(kernel(append), 1, n, 1);
  const auto isTimed = [](const char* name) { return testing::FieldsAre(name, testing::Gt(0s)); };
  EXPECT_THAT(stream.takeTimings(), ElementsAre(isTimed("clear"), isTimed("append")));
  EXPECT_THAT(stream.takeTimings(), testing::IsEmpty());
}

TEST(Events, OnlyRiseAndTellThoseWhoAsked) {
  const Event event;
  std::string calls;
  event.notify(5, [&] { calls += '5'; });
  event.notify(2, [&] { calls += '2'; });
  event.signal(3);
  event.signal(1);
  EXPECT_EQ(event.value(), 3);
  EXPECT_FALSE(event.wait(4, 1ms));
  event.notify(3, [&] { calls += '3'; });
  const auto signalling = std::async(std::launch::async, [&] { event.signal(9); });
  EXPECT_TRUE(event.wait(9, std::chrono::nanoseconds::max()));
  signalling.wait();
  EXPECT_EQ(calls, "235");
}

} // namespace
} // namespace ingot::test
