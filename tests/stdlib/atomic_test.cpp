#include "stdlib/evaluate.h"
#include "support/device_test.h"

#include <gmock/gmock.h>

#include <numeric>

namespace ingot::test {
namespace {

using testing::ElementsAre;

constexpr int threads = 4096;

class Atomics : public DeviceTest {
protected:
  /// Runs `body` in every thread, with `device atomic<type>* a` holding `initial`, and gives what it then
  /// holds.
  template <typename T>
  std::vector<T> run(const std::string& type, const std::vector<T>& initial, const std::string& body) {
    constexpr std::string_view source = R"(
      #include <metal_stdlib>
      using namespace metal;
      constexpr constant memory_order relaxed = memory_order_relaxed;
      kernel void update(device atomic<{0}>* a, uint i [[thread_position_in_grid]]) {{ {1} }})";
    const Buffer values = Buffer::copyOf(device, initial);
    stream.launch(Library::fromTemplate(device, source, {type, body}).kernel("update"),
                  Grid::threads(threads, 128), values);
    stream.wait();
    return values.read<T>();
  }
};
INGOT_ON_EVERY_DEVICE(Atomics);

TEST_P(Atomics, NoIntegerUpdateIsLost) {
  EXPECT_THAT(run<int>("int", {0, 0, 0, 0, -1, 0, 0}, R"(
      atomic_fetch_add_explicit(&a[0], i, relaxed);
      atomic_fetch_sub_explicit(&a[1], 2, relaxed);
      atomic_fetch_min_explicit(&a[2], 10 - int(i), relaxed);
      atomic_fetch_max_explicit(&a[3], 10 - int(i), relaxed);
      atomic_fetch_and_explicit(&a[4], ~(1 << i % 8), relaxed);
      atomic_fetch_or_explicit(&a[5], 1 << i % 8, relaxed);
      atomic_fetch_xor_explicit(&a[6], i + 1, relaxed);)"),
              ElementsAre(threads * (threads - 1) / 2, -2 * threads, 11 - threads, 10, ~0xff, 0xff, threads));
}

TEST_P(Atomics, UnsignedValuesCompareAsUnsigned) {
  EXPECT_THAT(run<uint32_t>("uint", {0}, "atomic_fetch_max_explicit(a, 5 - i, relaxed);"), ElementsAre(~0u));
  EXPECT_THAT(run<uint64_t>("ulong", {0, ~0ull}, R"(
      atomic_max_explicit(&a[0], ulong(i) << 52, relaxed);
      atomic_min_explicit(&a[1], ulong(i) << 52 | 9, relaxed);)"),
              ElementsAre(0xfffull << 52, 9));
}

TEST_P(Atomics, FloatsAddAndCompareTheirBits) {
  EXPECT_THAT(run<float>("float", {0, 0, NAN}, R"(
      atomic_fetch_add_explicit(&a[0], 0.5f, relaxed);
      atomic_fetch_sub_explicit(&a[1], 0.25f, relaxed);
      float seen = atomic_load_explicit(&a[2], relaxed);
      while (!atomic_compare_exchange_weak_explicit(&a[2], &seen, isnan(seen) ? 1 : seen + 1, relaxed, relaxed)) {})"),
              ElementsAre(threads / 2, -threads / 4, threads));
}

TEST_P(Atomics, EachThreadGetsItsOwnOldValue) {
  std::vector<int> expected(threads + 1);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_THAT(run<int>("int", std::vector<int>(threads + 1), R"(
      atomic_store_explicit(&a[1 + i], atomic_fetch_add_explicit(&a[0], 1, relaxed), relaxed);)"),
              testing::WhenSorted(expected));
  EXPECT_THAT(run<int>("int", std::vector<int>(threads + 1), R"(
      atomic_store_explicit(&a[1 + i], atomic_exchange_explicit(&a[0], i + 1, relaxed), relaxed);)"),
              testing::WhenSorted(expected));
}

TEST_P(Atomics, WorkInThreadgroupMemory) {
  EXPECT_THAT(run<uint32_t>("uint", {0, 0}, R"(
      threadgroup atomic_uint count;
      threadgroup atomic_bool taken;
      if (i % 128 == 0) {
        atomic_store_explicit(&count, 0, relaxed);
        atomic_store_explicit(&taken, false, relaxed);
      }
      threadgroup_barrier(mem_flags::mem_threadgroup);
      atomic_fetch_add_explicit(&count, 3, relaxed);
      threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device);
      if (!atomic_exchange_explicit(&taken, true, relaxed)) {
        atomic_fetch_add_explicit(&a[0], atomic_load_explicit(&count, relaxed), relaxed);
        atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst);
        atomic_fetch_add_explicit(&a[1], 1, relaxed);
      })"),
              ElementsAre(3 * threads, threads / 128));
}

} // namespace
} // namespace ingot::test
