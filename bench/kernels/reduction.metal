// The sum of each 256 elements, as a tree with a barrier at every level.
#include "common.h"

kernel void reduction(device float* out [[buffer(0)]],
                      device const float* in [[buffer(1)]],
                      constant INDEX& n [[buffer(2)]],
                      uint position [[thread_position_in_grid]],
                      uint localPosition [[thread_position_in_threadgroup]],
                      uint group [[threadgroup_position_in_grid]],
                      uint groupSize [[threads_per_threadgroup]]) {
  threadgroup float partial[256];
  INDEX i = position, t = localPosition;
  partial[t] = i < n ? in[i] : 0.0f;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  for (INDEX stride = groupSize / 2; stride > 0; stride /= 2) {
    if (t < stride)
      partial[t] += partial[t + stride];
    threadgroup_barrier(mem_flags::mem_threadgroup);
  }
  if (t == 0)
    out[group] = partial[0];
}
