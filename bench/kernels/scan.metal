// The running sum of each 256 elements: within SIMD-groups, then over their totals.
#include "common.h"

kernel void scan(device uint* out [[buffer(0)]],
                 device const uint* in [[buffer(1)]],
                 constant INDEX& n [[buffer(2)]],
                 uint position [[thread_position_in_grid]],
                 uint lane [[thread_index_in_simdgroup]],
                 uint simdgroup [[simdgroup_index_in_threadgroup]]) {
  threadgroup uint totals[8];
  INDEX i = position;
  uint sum = simd_prefix_inclusive_sum(i < n ? in[i] : 0u);
  if (lane == 31)
    totals[simdgroup] = sum;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  sum += simd_sum(lane < simdgroup ? totals[lane] : 0u);
  if (i < n)
    out[i] = sum;
}
