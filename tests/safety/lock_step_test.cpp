// What optimisation for a single thread would break.

#include "support/device_test.h"

#include <fmt/format.h>

namespace ingot::test {
namespace {

using testing::ElementsAre;

INGOT_DEVICE_SUITE(LockStep);

TEST_P(LockStep, AReductionWithinASimdgroupNeedsNoBarrier) {
  const Buffer out = zeros<int>(1);
  stream.launch(kernel(R"(
    kernel void k(device int* out, uint i [[thread_index_in_threadgroup]]) {
      threadgroup int sums[48];
      sums[i] = i;
      for (uint stride = 16; stride > 0; stride /= 2)
        if (i < stride)
          sums[i] += sums[i + stride];
      if (i == 5)
        *out = sums[0];
    })"),
                Grid::threads(32, 32), out);
  EXPECT_THAT(read<int>(out), ElementsAre(31 * 32 / 2));
}

TEST_P(LockStep, LanesThatLeaveALoopInDifferentRoundsDoNotMeetInIt) {
  for (const char* leave : {"done = true;", "break;"}) {
    const Buffer out = zeros<int>(6);
    stream.launch(kernel(fmt::format(R"(
      kernel void k(device const int* keys, device int* counts, uint i [[thread_position_in_grid]]) {{
        int key = keys[i], count = 0;
        for (bool done = false; !done;) {{
          if (key == simd_broadcast_first(key)) {{
            count = simd_sum(1);
            {}
          }}
        }}
        counts[i] = count;
      }})",
                                     leave)),
                  Grid::threads(6, 6), buffer<int>({7, 8, 7, 9, 8, 7}), out);
    EXPECT_THAT(read<int>(out), ElementsAre(3, 2, 3, 1, 2, 3)) << leave;
  }
}

TEST_P(LockStep, OneBarrierMayLeadToAnyOfManyOthersOrToTheEnd) {
  const Buffer out = zeros<int>(7);
  stream.launch(kernel(R"(
    #define STAGE(n) if (stages & 1 << n) { \
        seen[n][i] = n + 1; threadgroup_barrier(mem_flags::mem_threadgroup); sum += seen[n][63 - i]; }
    kernel void k(device const int* masks, device int* out, uint i [[thread_index_in_threadgroup]],
                  uint group [[threadgroup_position_in_grid]]) {
      threadgroup int seen[6][64];
      int stages = masks[group], sum = 0;
      STAGE(0) STAGE(1) STAGE(2) STAGE(3) STAGE(4) STAGE(5)
      if (i == 0)
        out[group] = sum;
    })"),
                Grid::threads(7 * 64, 64), buffer<int>({0, 1, 32, 33, 6, 24, 63}), out);
  EXPECT_THAT(read<int>(out), ElementsAre(0, 1, 6, 7, 5, 9, 21));
}

} // namespace
} // namespace ingot::test
