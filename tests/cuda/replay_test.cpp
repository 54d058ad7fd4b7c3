#include "support/device_test.h"

#include <numeric>

namespace ingot::test {
namespace {

INGOT_DEVICE_SUITE(RepeatedSequences);

TEST_P(RepeatedSequences, SeeEachRoundsArgumentsAndEachLaunchBefore) {
  const Library steps = library(R"(
    kernel void rotate(device uint* out, device const uint* in, constant uint& count,
                       uint i [[thread_position_in_grid]]) { out[i] = in[(i + 257) % count]; }
    kernel void scramble(device uint* out, device const uint* in, constant uint& salt,
                         uint i [[thread_position_in_grid]]) { out[i] = in[i] * 3 + salt; })");
  const Kernel rotate = steps.kernel("rotate"), scramble = steps.kernel("scramble");
  for (const uint32_t count : {4096, 4096, 4096, 2048, 8192}) {
    std::vector<uint32_t> expected(count);
    std::iota(expected.begin(), expected.end(), 0);
    const Buffer first = buffer(expected), second = zeros<uint32_t>(count);
    for (uint32_t step = 0; step < 200; ++step) {
      const uint32_t salt = step * static_cast<uint32_t>(first.address() / 256 + count);
      stream.launch(rotate, count, second, first, count);
      stream.launch(scramble, count, first, second, salt);
      std::rotate(expected.begin(), expected.begin() + 257, expected.end());
      for (uint32_t& value : expected)
        value = value * 3 + salt;
    }
    EXPECT_TRUE(read<uint32_t>(first) == expected) << count;
  }
}

TEST_P(RepeatedSequences, RaiseAFaultOfOneRoundOnly) {
  const Kernel poke = kernel("kernel void poke(device int* out, constant int& at) { out[at] += 1; }");
  const Buffer out = zeros<int>(1);
  for (int round = 0; round < 5; ++round) {
    for (int step = 0; step < 40; ++step)
      stream.launch(poke, 1, out, round == 3 && step == 20 ? 5 : 0);
    if (round == 3)
      EXPECT_THAT([&] { stream.wait(); }, throwsWith<KernelError>("poke", "offset 20"));
    else
      stream.wait();
  }
  EXPECT_EQ(read<int>(out)[0], 199);
}

} // namespace
} // namespace ingot::test
