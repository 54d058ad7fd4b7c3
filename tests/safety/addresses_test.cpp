// Pointers that pass through memory or integers.

#include "support/device_test.h"

namespace ingot::test {
namespace {

using testing::ElementsAre;

INGOT_DEVICE_SUITE(Addresses);

constexpr const char* throughArgumentBuffer = R"(
  struct Arguments { device const int* in; device int* out; };
  kernel void copy(constant Arguments& arguments, uint i [[thread_position_in_grid]]) {
    arguments.out[i] = arguments.in[i] + 10;
  })";

TEST_P(Addresses, InAnArgumentBufferAreCheckedAgainstTheirResources) {
  const Buffer in = buffer<int>({1, 2}), out = zeros<int>(4), part = out.slice(0, 12);
  stream.launch(kernel(throughArgumentBuffer), 4, std::array{in.address(), out.address()},
                Argument(in).asResource(), Argument(part).asResource());
  EXPECT_THAT([&] { stream.wait(); }, throwsWith<KernelError>("out of bounds", "offset 12", "12 bytes"));
  EXPECT_THAT(read<int>(out), ElementsAre(11, 12, 10, 0));
}

TEST_P(Addresses, ThatAreWildOrNullReachNothing) {
  const Buffer in = buffer<int>({1});
  for (const uint64_t address : {uint64_t{0}, uint64_t{0x1000}, ~uint64_t{0xff}}) {
    stream.launch(kernel(throughArgumentBuffer), 1, std::array{address, address}, Argument(in).asResource());
    EXPECT_THAT([&] { stream.wait(); }, throwsWith<KernelError>("out of bounds"));
  }
}

TEST_P(Addresses, AreFollowedWithoutChecksToo) {
  const Buffer in = buffer<int>({1, 2}), out = zeros<int>(2);
  stream.launch(kernel(throughArgumentBuffer, {.boundsChecks = false}), 2,
                std::array{in.address(), out.address()}, Argument(in).asResource(),
                Argument(out).asResource());
  EXPECT_THAT(read<int>(out), ElementsAre(11, 12));
}

TEST_P(Addresses, InAPrivateArrayKeepTheirBuffers) {
  const Buffer first = zeros<int>(2), second = zeros<int>(1);
  stream.launch(kernel(R"(
    kernel void k(device int* first, device int* second, uint i [[thread_position_in_grid]]) {
      device int* rows[2] = {first, second};
      rows[i % 2][i / 2] = i + 1;
    })"),
                4, first, second);
  EXPECT_THAT([&] { stream.wait(); }, throwsWith<KernelError>("argument 'second'", "offset 4"));
  EXPECT_THAT(read<int>(first), ElementsAre(1, 3));
  EXPECT_THAT(read<int>(second), ElementsAre(2));
}

TEST_P(Addresses, CountAsFollowedOnlyIfTheyComeFromOutside) {
  const auto follows = [&](const std::string& second) {
    return kernel("struct Link { device int* next; };"
                  "kernel void k(device int* out, constant Link& link, uint i [[thread_position_in_grid]]) {"
                  "device int* rows[2] = {out, " +
                  second + "}; rows[i % 2] += i; *rows[i / 2] = 1; }")
        .info()
        .followsAddresses;
  };
  EXPECT_FALSE(follows("out + 8"));
  EXPECT_TRUE(follows("link.next"));
}

TEST_P(Addresses, OfPrivateThreadgroupAndConstantObjectsSurviveMemory) {
  const Buffer out = zeros<int>(2);
  stream.launch(kernel(R"(
    constant int table[2] = {1000, 2000};
    kernel void k(device int* out, constant int* values, uint i [[thread_index_in_threadgroup]]) {
      threadgroup int left[2], right[2];
      left[i] = 10 + i;
      right[i] = 20 + i;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      int a[2] = {100, 200}, b[2] = {300, 400};
      thread int* own[2] = {a, b + 2};
      threadgroup int* shared[2] = {left, right};
      constant int* fixed[2] = {table, values};
      out[i] = own[i][-int(i)] + shared[i][i] + fixed[i][1];
    })"),
                Grid::threads(2, 2), out, buffer<int>({3000, 4000}));
  EXPECT_THAT(read<int>(out), ElementsAre(2110, 4421));
}

TEST_P(Addresses, AreTheTrueOnesAsIntegers) {
  const Buffer out = zeros<uint64_t>(3);
  stream.launch(kernel(R"(
    kernel void k(device ulong* out) {
      device ulong* second = (device ulong*)((ulong(out) + 1 + 7) & ~7ul);
      *second = ulong(out);
      out[2] = second - out;
    })"),
                1, out);
  EXPECT_THAT(read<uint64_t>(out), ElementsAre(0, out.address(), 1));
}

} // namespace
} // namespace ingot::test
