// Sorts each 512 elements in threadgroup memory, a pair for each thread.
#include "common.h"

kernel void bitonic(device float* out [[buffer(0)]],
                    device const float* in [[buffer(1)]],
                    constant INDEX& n [[buffer(2)]],
                    uint group [[threadgroup_position_in_grid]],
                    uint localPosition [[thread_position_in_threadgroup]]) {
  threadgroup float keys[512];
  INDEX t = localPosition, start = group * 512;
  for (INDEX i = t; i < 512; i += 256)
    keys[i] = start + i < n ? in[start + i] : FLT_MAX;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  for (INDEX size = 2; size <= 512; size *= 2) {
    for (INDEX stride = size / 2; stride > 0; stride /= 2) {
      INDEX low = 2 * t - (t & (stride - 1));
      bool ascending = (low & size) == 0;
      float first = keys[low], second = keys[low + stride];
      if ((first > second) == ascending) {
        keys[low] = second;
        keys[low + stride] = first;
      }
      threadgroup_barrier(mem_flags::mem_threadgroup);
    }
  }
  for (INDEX i = t; i < 512; i += 256)
    if (start + i < n)
      out[start + i] = keys[i];
}
