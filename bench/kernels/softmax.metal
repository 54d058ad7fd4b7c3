// A threadgroup of 256 for each row, reduced within SIMD-groups and then across them.
#include "common.h"

kernel void softmax(device float* out [[buffer(0)]],
                    device const float* in [[buffer(1)]],
                    constant INDEX& columns [[buffer(2)]],
                    uint row [[threadgroup_position_in_grid]],
                    uint position [[thread_position_in_threadgroup]],
                    uint lane [[thread_index_in_simdgroup]],
                    uint simdgroup [[simdgroup_index_in_threadgroup]]) {
  threadgroup float maxima[8];
  threadgroup float sums[8];
  INDEX start = INDEX(row) * columns;

  float maximum = -FLT_MAX;
  for (INDEX i = position; i < columns; i += 256)
    maximum = fmax(maximum, in[start + i]);
  maximum = simd_max(maximum);
  if (lane == 0)
    maxima[simdgroup] = maximum;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  maximum = simd_max(lane < 8 ? maxima[lane] : -FLT_MAX);

  float sum = 0.0f;
  for (INDEX i = position; i < columns; i += 256) {
    float e = exp(in[start + i] - maximum);
    out[start + i] = e;
    sum += e;
  }
  sum = simd_sum(sum);
  if (lane == 0)
    sums[simdgroup] = sum;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  float scale = 1.0f / simd_sum(lane < 8 ? sums[lane] : 0.0f);

  for (INDEX i = position; i < columns; i += 256)
    out[start + i] *= scale;
}
