// Long arithmetic that a kernel calls unlikely is done lane by lane.
#include "support/device_test.h"

#include <numeric>

namespace ingot::test {
namespace {

INGOT_DEVICE_SUITE(RareBlocks);

const std::string scramble = R"(
  uint scrambled(uint h) {
    h ^= h >> 16; h *= 0x7feb352d; h ^= h >> 15; h *= 0x846ca68b; h ^= h >> 13; h *= 0x7feb352d;
    h ^= h >> 11; h *= 0x846ca68b; h ^= h >> 14; h *= 0x7feb352d;
    return h ^ (h >> 12);
  })";

uint32_t scrambled(uint32_t h) {
  for (const auto [shift, factor] : {std::array<uint32_t, 2>{16, 0x7feb352d},
                                     {15, 0x846ca68b},
                                     {13, 0x7feb352d},
                                     {11, 0x846ca68b},
                                     {14, 0x7feb352d}})
    h = (h ^ (h >> shift)) * factor;
  return h ^ (h >> 12);
}

TEST_P(RareBlocks, KeepTheirInputsWhileAnotherIsDivided) {
  constexpr uint64_t big = 100'000'000'000;
  std::vector<uint32_t> in(8), expected;
  std::iota(in.begin(), in.end(), 1);
  for (const uint32_t h : in)
    expected.push_back(h > 2 ? (scrambled(h) ^ uint32_t(big / 7)) * 77 : h);
  const Buffer out = zeros<uint32_t>(8);
  stream.launch(kernel(scramble + R"(
    kernel void k(device const uint* in, device uint* out, device uint* other, constant ulong& big,
                  constant uint& width, uint i [[thread_position_in_grid]]) {
      uint h = in[i];
      const ulong quotient = (big + i / width) / 7;
      other[i] = in[quotient & 7];
      if (__builtin_expect(h > 2, 0))
        h = (scrambled(h) ^ uint(quotient)) * 77;
      out[i] = h;
    })"),
                8, buffer(in), out, zeros<uint32_t>(8), big, 64);
  EXPECT_EQ(read<uint32_t>(out), expected);
}

TEST_P(RareBlocks, MayComputeAnAddressForALoop) {
  std::vector<uint32_t> expected(8);
  expected[scrambled(3) & 7] = 4;
  const Buffer out = zeros<uint32_t>(8);
  stream.launch(kernel(scramble + R"(
    kernel void k(device uint* in, device uint* out, uint i [[thread_position_in_grid]]) {
      if (__builtin_expect(in[i] > 2, 0)) {
        const uint place = scrambled(in[i]) & 7;
        uint j = 0;
        do out[place] = in[j]; while (in[j++] < 4);
      }
    })"),
                3, buffer<uint32_t>({1, 2, 3, 4, 5}), out);
  EXPECT_EQ(read<uint32_t>(out), expected);
}

} // namespace
} // namespace ingot::test
