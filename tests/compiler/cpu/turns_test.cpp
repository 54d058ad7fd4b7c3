#include "support/device_test.h"

namespace ingot::test {
namespace {

INGOT_DEVICE_SUITE(Turns);

TEST_P(Turns, AllSimdgroupsReadSharedPlacesBeforeOneOverwritesThem) {
  if (!isCpu())
    GTEST_SKIP() << "a GPU's SIMD-groups run side by side, and win this race by themselves";
  for (const char* mayReturn : {"false", "t == limit"}) {
    const Buffer out = zeros<uint32_t>(128);
    stream.launch(kernel(R"(
      uint total(uint value, threadgroup uint* partial, uint t) {
        value = simd_sum(value);
        if (t % 32 == 0)
          partial[t / 32] = value;
        threadgroup_barrier(mem_flags::mem_threadgroup);
        return simd_sum(t % 32 < 4 ? partial[t % 32] : 0);
      }
      kernel void k(device uint* out, constant uint& limit, uint t [[thread_position_in_threadgroup]]) {
        threadgroup uint partial[4];
        if (MAY_RETURN)
          return;
        out[t] = total(total(1, partial, t), partial, t);
      })",
                         {.defines = {{"MAY_RETURN", mayReturn}}}),
                  Grid::threadgroups(1, 128), out, 1000);
    EXPECT_THAT(read<uint32_t>(out), testing::Each(128 * 128)) << mayReturn;
  }
}

} // namespace
} // namespace ingot::test
