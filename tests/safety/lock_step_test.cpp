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

} // namespace
} // namespace ingot::test
