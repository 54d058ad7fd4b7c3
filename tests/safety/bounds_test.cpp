#include "support/device_test.h"

namespace ingot::test {
namespace {

using testing::Each;
using testing::ElementsAre;

class Bounds : public DeviceTest {
protected:
  template <typename... Parts>
  void expectFault(const Parts&... parts) {
    EXPECT_THAT([&] { stream.wait(); }, throwsWith<KernelError>("out of bounds", parts...));
  }
};
INGOT_ON_EVERY_DEVICE(Bounds);

TEST_P(Bounds, TheFourthOfThreeRowsIsNotWritten) {
  const Buffer whole = zeros<float>(4 * 32);
  stream.launch(kernel(R"(
    kernel void rows(device float* out, uint simdgroup [[simdgroup_index_in_threadgroup]],
                     uint lane [[thread_index_in_simdgroup]]) {
      for (uint row = 0; row < 2; ++row)
        out[(simdgroup * 2 + row) * 32 + lane] = 1;
    })"),
                Grid::threads(64, 64), whole.slice(0, 3 * 32 * sizeof(float)));
  expectFault("'rows'", "argument 'out'", "384 bytes");
  const std::vector<float> values = read<float>(whole);
  EXPECT_THAT(std::vector(values.begin(), values.begin() + 96), Each(1));
  EXPECT_THAT(std::vector(values.begin() + 96, values.end()), Each(0));
}

TEST_P(Bounds, AnIntOffsetThatWrapsLandsBeforeTheBuffer) {
  stream.launch(kernel(R"(
    kernel void wrap(device char* out, constant int& row, constant int& stride) { out[row * stride] = 1; })"),
                1, zeros<char>(16), 65536, 32768);
  expectFault("'wrap'", "argument 'out'", "offset -2147483648");
}

TEST_P(Bounds, ALoadOutsideGivesZeroAndIsNoError) {
  const Buffer out = zeros<int>(6);
  stream.launch(kernel(R"(
    kernel void shift(device const int* in, device int* out, uint i [[thread_position_in_grid]]) {
      out[i] = in[int(i) - 2];
    })"),
                6, buffer<int>({9, 1, 2, 3, 9}).slice(4, 12), out);
  EXPECT_THAT(read<int>(out), ElementsAre(0, 0, 1, 2, 3, 0));
}

TEST_P(Bounds, ABufferWithAnOffsetMayBeIndexedBackwards) {
  const Buffer in = buffer<int>({1, 2, 3, 4}), out = zeros<int>(4);
  stream.launch(kernel(R"(
    kernel void back(device const int* in, device int* out, uint i [[thread_position_in_grid]]) {
      out[i] = in[-int(i)];
    })"),
                4, Argument(in, 8), out);
  EXPECT_THAT(read<int>(out), ElementsAre(3, 2, 1, 0));
}

TEST_P(Bounds, AStoreThatOnlyPartlyFitsIsDropped) {
  const Buffer whole = zeros<uint8_t>(8);
  stream.launch(kernel("kernel void k(device uint* out) { out[1] = ~0u; }"), 1, whole.slice(0, 6));
  expectFault("offset 4", "6 bytes");
  EXPECT_THAT(read<uint8_t>(whole), Each(0));
}

TEST_P(Bounds, AnAtomicOutsideIsDroppedAndGivesZero) {
  const Buffer counters = buffer<int>({5, 7}), out = buffer<int>({-1});
  stream.launch(kernel(R"(
    kernel void k(device atomic_int* counters, device int* out) {
      *out = atomic_fetch_add_explicit(counters + 1, 1, memory_order_relaxed);
    })"),
                1, counters.slice(0, 4), out);
  expectFault("argument 'counters'", "offset 4");
  EXPECT_THAT(read<int>(counters), ElementsAre(5, 7));
  EXPECT_THAT(read<int>(out), ElementsAre(0));
}

TEST_P(Bounds, ThreadgroupArraysAreCheckedOneByOne) {
  const Buffer out = zeros<int>(8);
  stream.launch(kernel(R"(
    kernel void k(device int* out, uint i [[thread_index_in_threadgroup]]) {
      threadgroup int before[8], tile[7], after[8];
      before[i] = after[i] = 1;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      tile[i] = 100;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      out[i] = before[i] + after[i] + tile[i];
    })"),
                Grid::threads(8, 8), out);
  expectFault("threadgroup variable 'tile'", "offset 28");
  EXPECT_THAT(read<int>(out), ElementsAre(102, 102, 102, 102, 102, 102, 102, 2));
}

TEST_P(Bounds, ThreadgroupArgumentsHaveTheLengthThatWasSet) {
  stream.launch(kernel(R"(
    kernel void k(threadgroup int* scratch, uint i [[thread_index_in_threadgroup]]) { scratch[i] = 1; })"),
                Grid::threads(5, 5), Argument::threadgroupMemory(16));
  expectFault("argument 'scratch'", "offset 16");
}

TEST_P(Bounds, PrivateArraysAreChecked) {
  const Buffer out = zeros<int>(5);
  stream.launch(kernel(R"(
    kernel void k(device int* out, uint i [[thread_position_in_grid]]) {
      int values[4] = {1, 2, 3, 4};
      values[i] += 10;
      out[i] = values[i % 4] + values[i * 1000000];
    })"),
                5, out);
  expectFault("private variable 'values'", "offset 16");
  EXPECT_THAT(read<int>(out), ElementsAre(22, 12, 13, 14, 1));
}

TEST_P(Bounds, ALoopThatOverrunsAnArrayInRegistersIsCaught) {
  const Buffer out = zeros<int>(1);
  stream.launch(kernel(R"(
    kernel void k(device int* out) {
      int values[4];
      for (int i = 0; i <= 4; ++i)
        values[i] = i;
      *out = values[3];
    })"),
                1, out);
  expectFault("private variable 'values'", "offset 16");
  EXPECT_THAT(read<int>(out), ElementsAre(3));
}

TEST_P(Bounds, ConstantTablesAndValuesGiveZeroOutside) {
  const Buffer out = zeros<int>(4);
  stream.launch(kernel(R"(
    constant int table[2] = {1, 2};
    kernel void k(device int* out, constant int* values, uint i [[thread_position_in_grid]]) {
      out[i] = table[i] + values[i] + values[i * 100000 + 100000];
    })"),
                4, out, std::array{10, 20, 30});
  EXPECT_THAT(read<int>(out), ElementsAre(11, 22, 30, 0));
}

TEST_P(Bounds, EachLaneIsCheckedAgainstTheBufferThatItChose) {
  const Buffer longer = zeros<int>(4), shorter = zeros<int>(4);
  stream.launch(kernel(R"(
    kernel void k(device int* longer, device int* shorter, uint i [[thread_position_in_grid]]) {
      (i % 2 ? shorter : longer)[i] = 1;
    })"),
                4, longer, shorter.slice(0, 8));
  expectFault("argument 'shorter'", "offset 12");
  EXPECT_THAT(read<int>(longer), ElementsAre(1, 0, 1, 0));
  EXPECT_THAT(read<int>(shorter), ElementsAre(0, 1, 0, 0));
}

TEST_P(Bounds, TheDeviceStaysUsableAfterAFault) {
  const Kernel store = kernel("kernel void k(device int* out, constant long& i) { out[i] = 7; }");
  const Buffer out = zeros<int>(1);
  stream.launch(store, 1, out, int64_t{1} << 40);
  expectFault("offset 4398046511104");
  stream.launch(store, 1, out, 0);
  EXPECT_THAT(read<int>(out), ElementsAre(7));
}

TEST_P(Bounds, ChecksCanBeTurnedOff) {
  const Buffer whole = zeros<int>(2);
  stream.launch(kernel("kernel void k(device int* out) { out[1] = 7; }", {.boundsChecks = false}), 1,
                whole.slice(0, 4));
  EXPECT_THAT(read<int>(whole), ElementsAre(0, 7));
}

INGOT_DEVICE_SUITE(Survival);

TEST_P(Survival, DivisionByZeroAndOverflowDoNotTrap) {
  const Buffer out = zeros<int>(3);
  stream.launch(kernel(R"(
    kernel void k(device const int* divisors, device int* out, constant int& zero, uint i [[thread_position_in_grid]]) {
      out[i] = INT_MIN / divisors[i];
      if (i == 0)
        out[i] += INT_MIN % divisors[i] + 5 / zero + 5u % uint(zero) + int(5l / long(zero));
    })"),
                3, buffer<int>({0, -1, 2}), out, 0);
  EXPECT_THAT(read<int>(out), ElementsAre(testing::_, INT32_MIN, INT32_MIN / 2));
}

TEST_P(Survival, AMisalignedVectorStoreKillsNothing) {
  const Buffer out = zeros<uint8_t>(8);
  stream.launch(kernel(R"(
    kernel void k(device uchar* out, constant uint& offset) { *(device uchar4*)(out + offset) = uchar4(1, 2, 3, 4); })"),
                1, out, 1);
  try {
    stream.wait();
  } catch (const KernelError& error) {
    EXPECT_THAT(error.what(), testing::HasSubstr("misaligned"));
  }
  stream.fill(out, 9);
  EXPECT_THAT(read<uint8_t>(out), Each(9));
}

TEST_P(Survival, ABarrierThatOneThreadReachesDoesNotHang) {
  const Buffer out = zeros<int>(96);
  stream.launch(kernel(R"(
    kernel void k(device int* out, uint i [[thread_index_in_threadgroup]]) {
      if (i == 0)
        threadgroup_barrier(mem_flags::mem_threadgroup);
      out[i] = 1;
    })"),
                Grid::threads(96, 96), out);
  EXPECT_THAT(read<int>(out), Each(1));
}

TEST_P(Survival, AHugePrivateArrayIsRefused) {
  EXPECT_THAT(
      [&] {
        kernel(R"(
    kernel void k(device int* out) {
      int values[100000000];
      values[out[0]] = 1;
      out[0] = values[out[1]];
    })");
      },
      throwsWith<CompileError>("400000000", "262144"));
}

TEST_P(Survival, TooMuchThreadgroupMemoryIsRefusedWithBothNumbers) {
  EXPECT_THAT(
      [&] {
        stream.launch(kernel(R"(
    kernel void k(device float* out) {
      threadgroup float tile[10048];
      tile[int(out[0])] = 1;
      out[0] = tile[int(out[1])];
    })"),
                      1, zeros<float>(2));
      },
      throwsWith<Error>("40192", "32768"));
}

TEST_P(Survival, TooManyThreadsAreRefusedWithBothNumbers) {
  const Kernel small =
      kernel("[[max_total_threads_per_threadgroup(64)]] kernel void k(device int* out) { *out = 1; }");
  EXPECT_THAT([&] { stream.launch(small, Grid::threads(128, 128), zeros<int>(1)); },
              throwsWith<ArgumentError>("128", "64"));
}

TEST_P(Survival, AShortBufferForAReferenceIsRefused) {
  const Kernel copy = kernel("kernel void k(device ulong* out, constant ulong& count) { *out = count; }");
  EXPECT_THAT([&] { stream.launch(copy, 1, zeros<uint64_t>(1), zeros<uint32_t>(1)); },
              throwsWith<ArgumentError>("'count'"));
}

} // namespace
} // namespace ingot::test
