#include "support/device_test.h"

#include <random>

namespace ingot::test {
namespace {

using testing::Each;
using testing::ElementsAre;

INGOT_DEVICE_SUITE(Launch);

TEST_P(Launch, AddsTwoArrays) {
  const Kernel add = kernel(R"(
    kernel void add(device const float* a, device const float* b, device float* sum,
                    uint i [[thread_position_in_grid]]) { sum[i] = a[i] + b[i]; })");
  const Buffer sum = zeros<float>(4);
  stream.launch(add, 4, buffer<float>({1, 2, 3, 4}), buffer<float>({10, 10, 10, 10}), sum);
  EXPECT_THAT(read<float>(sum), ElementsAre(11, 12, 13, 14));
}

TEST_P(Launch, RunsEachThreadOfAnyGridOnce) {
  const Kernel count = kernel(R"(
    kernel void count(device uint* out, constant uint2& size, uint3 p [[thread_position_in_grid]]) {
      out[(p.z * size.y + p.y) * size.x + p.x] += 1;
    })");
  for (const Size size :
       {Size(1), Size(100'001), Size(1, 3000), Size(3, 5, 700), Size(25, 9), Size(1025, 3, 2)}) {
    const Buffer out = zeros<uint32_t>(size.count());
    for (int launch = 0; launch < 2; ++launch) {
      stream.launch(count, size, out, std::array{uint32_t(size.x), uint32_t(size.y)});
      stream.wait();
    }
    EXPECT_THAT(read<uint32_t>(out), Each(2)) << size.x << " x " << size.y << " x " << size.z;
  }
}

// More sizes than are specialised for, and grids with many whole threadgroups as well as few.
TEST_P(Launch, MakesTheThreadgroupsAtTheEdgeSmaller) {
  const Kernel sizes = kernel(R"(
    kernel void sizes(device uint* out, uint3 p [[thread_position_in_grid]], uint3 grid [[threads_per_grid]],
                      uint3 group [[threads_per_threadgroup]]) {
      out[(p.z * grid.y + p.y) * grid.x + p.x] += group.x + 100 * group.y + 10000 * group.z;
    })");
  std::mt19937 random(1);
  for (int round = 0; round < 14; ++round) {
    const Size group(1 + random() % 12, 2 + random() % 5, 1 + random() % 3);
    const Size grid(1 + random() % 150, 1 + random() % 60, 1 + random() % 7);
    std::vector<uint32_t> expected;
    for (uint64_t i = 0; i < grid.count(); ++i) {
      const Size p(i % grid.x, i / grid.x % grid.y, i / grid.x / grid.y);
      const auto along = [&](int axis) {
        return std::min(group[axis], grid[axis] - p[axis] / group[axis] * group[axis]);
      };
      expected.push_back(along(0) + 100 * along(1) + 10000 * along(2));
    }
    const Buffer out = zeros<uint32_t>(grid.count());
    stream.launch(sizes, Grid::threads(grid, group), out);
    ASSERT_EQ(read<uint32_t>(out), expected) << "round " << round;
  }
}

TEST_P(Launch, CountsThreadgroups) {
  const Kernel last = kernel(R"(
    kernel void last(device uint2* out, uint2 threads [[threads_per_grid]]) { *out = threads; })");
  const Buffer out = zeros<uint32_t>(2);
  stream.launch(last, Grid::threadgroups({3, 2}, {8, 4}), out);
  EXPECT_THAT(read<uint32_t>(out), ElementsAre(24, 8));
}

TEST_P(Launch, OfAnEmptyGridDoesNothing) {
  const Buffer out = zeros<int>(1);
  stream.launch(kernel("kernel void set(device int* out) { *out = 1; }"), {2, 0, 2}, out);
  EXPECT_THAT(read<int>(out), ElementsAre(0));
}

TEST_P(Launch, ConvertsNumbersToTheDeclaredTypes) {
  const Kernel widen = kernel(R"(
    kernel void widen(device float* out, constant float& a, constant half& b, constant bfloat& c,
                      constant char& d, constant ulong& e, constant bool& f) {
      out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e; out[5] = f;
    })");
  const Buffer out = zeros<float>(6);
  stream.launch(widen, 1, out, 3, 0.25, -1.5f, int64_t{-128}, uint8_t{200}, true);
  EXPECT_THAT(read<float>(out), ElementsAre(3, 0.25, -1.5, -128, 200, 1));
}

TEST_P(Launch, CopiesStructsAndArraysAtTheCall) {
  const Kernel scale = kernel(R"(
    struct Line { float slope; int offset; };
    kernel void scale(device float* out, constant Line& line, constant int* x, uint i [[thread_position_in_grid]]) {
      out[i] = line.slope * x[i] + line.offset;
    })");
  struct {
    float slope;
    int offset;
  } line{2, 1};
  std::array x{1, 2, 3};
  const Buffer out = zeros<float>(4);
  const Event go;
  stream.waitFor(go);
  stream.launch(scale, 4, out, line, x);
  line = {};
  x = {};
  go.signal();
  EXPECT_THAT(read<float>(out), ElementsAre(3, 5, 7, 1));
}

TEST_P(Launch, CopiesAnyByteAsABool) {
  const Kernel copy = kernel(R"(
    bool same(bool value) { return value; }
    kernel void copy(device bool* out, device const bool* in, uint i [[thread_position_in_grid]]) {
      out[i] = same(in[i]);
    })");
  const Buffer out = zeros<uint8_t>(4);
  stream.launch(copy, 4, out, buffer<uint8_t>({0, 1, 2, 255}));
  EXPECT_THAT(read<uint8_t>(out), ElementsAre(0, 1, 2, 255));
}

TEST_P(Launch, BindsByPositionOrByIndex) {
  const Kernel copy = kernel(R"(
    kernel void copy(device int* out [[buffer(2)]], constant int& value [[buffer(0)]],
                     device int* unused [[buffer(5)]]) { *out = value; })");
  const Buffer out = zeros<int>(1);
  stream.launch(copy, 1, 7, nullptr, out);
  EXPECT_THAT(read<int>(out), ElementsAre(7));
  stream.launch(copy, 1, Argument(out).at(2), Argument(8).at(0), Argument(out).at(30));
  EXPECT_THAT(read<int>(out), ElementsAre(8));
}

TEST_P(Launch, ReachesBelowAnOffsetButNotOutOfASlice) {
  const Kernel around = kernel(R"(
    kernel void around(device int* out, device const int* in, uint i [[thread_position_in_grid]]) {
      out[i] = in[int(i) - 1];
    })");
  const Buffer in = buffer<int>({1, 2, 3, 4});
  const Buffer out = zeros<int>(3);
  stream.launch(around, 3, out, Argument(in, 8));
  EXPECT_THAT(read<int>(out), ElementsAre(2, 3, 4));
  stream.launch(around, 3, out, in.slice(8, 4));
  EXPECT_THAT(read<int>(out), ElementsAre(0, 3, 0));
}

TEST_P(Launch, TakesMemoryThatTheCallerKeepsAlive) {
  const Buffer out(device, 8, Storage::Private);
  stream.launch(kernel("kernel void set(device int* out) { *out = 9; }"), 1,
                Argument::memory(reinterpret_cast<void*>(out.address()), 8, 4));
  EXPECT_THAT(read<int>(out), ElementsAre(0, 9));
}

TEST_P(Launch, GivesThreadgroupMemoryOfTheSizeAskedFor) {
  const Kernel reverse = kernel(R"(
    kernel void reverse(device int* data, threadgroup char* marks, threadgroup int* copy,
                        uint i [[thread_position_in_threadgroup]]) {
      marks[i] = 1;
      copy[i] = data[i];
      threadgroup_barrier(mem_flags::mem_threadgroup);
      data[i] = copy[2 - i] + marks[2 - i];
    })");
  const Buffer data = buffer<int>({10, 20, 30});
  stream.launch(reverse, Grid::threadgroups(1, 3), data, Argument::threadgroupMemory(3),
                Argument::threadgroupMemory(12));
  EXPECT_THAT(read<int>(data), ElementsAre(31, 21, 11));
}

TEST_P(Launch, FollowsAddressesIntoResources) {
  const Kernel twice = kernel(R"(
    struct Job { device const int* in; device int* out; };
    kernel void twice(constant Job& job, uint i [[thread_position_in_grid]]) { job.out[i] = 2 * job.in[i]; })");
  const Buffer in = buffer<int>({1, 2});
  const Buffer out = zeros<int>(2);
  const std::array job{in.address(), out.address()};
  stream.launch(twice, 2, job, Argument(in).asResource(), Argument(out).asResource());
  EXPECT_THAT(read<int>(out), ElementsAre(2, 4));

  stream.launch(twice, 2, job, Argument(in).asResource());
  EXPECT_THAT([&] { stream.wait(); }, throwsWith<KernelError>("out of bounds"));
}

TEST_P(Launch, RaisesAStoreOutOfBoundsOnceAtTheWaitAndGoesOn) {
  const Kernel mark =
      kernel("kernel void mark(device int* out, uint i [[thread_position_in_grid]]) { out[i] += 1; }");
  const Buffer all = zeros<int>(4);
  stream.launch(mark, 4, all.slice(0, 12));
  stream.launch(mark, 1, all);
  EXPECT_THAT([&] { stream.wait(); },
              throwsWith<KernelError>("'mark'", "out of bounds", "'out'", "offset 12"));
  EXPECT_THAT(read<int>(all), ElementsAre(2, 1, 1, 0));
}

TEST_P(Launch, LetsAThreadgroupWaitForAnEarlierOne) {
  const Kernel chain = kernel(R"(
    kernel void chain(device atomic_uint* turn, uint group [[threadgroup_position_in_grid]]) {
      while (atomic_load_explicit(turn, memory_order_relaxed) != group) {}
      atomic_store_explicit(turn, group + 1, memory_order_relaxed);
    })");
  const Buffer turn = zeros<uint32_t>(1);
  stream.launch(chain, Grid::threadgroups(64, 1), turn);
  EXPECT_THAT(read<uint32_t>(turn), ElementsAre(64));
}

} // namespace
} // namespace ingot::test
