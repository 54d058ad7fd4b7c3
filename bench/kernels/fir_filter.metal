// A filter of 33 taps over a tile and its halo in threadgroup memory.
#include "common.h"

kernel void fir_filter(device float* out [[buffer(0)]],
                       device const float* in [[buffer(1)]],
                       device const float* taps [[buffer(2)]],
                       constant INDEX& n [[buffer(3)]],
                       uint position [[thread_position_in_grid]],
                       uint localPosition [[thread_position_in_threadgroup]]) {
  threadgroup float tile[256 + 32];
  INDEX i = position, t = localPosition;
  tile[t] = i < n ? in[i] : 0.0f;
  if (t < 32)
    tile[256 + t] = i + 256 < n ? in[i + 256] : 0.0f;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  float sum = 0.0f;
  for (INDEX k = 0; k < 33; ++k)
    sum += tile[t + k] * taps[k];
  if (i < n)
    out[i] = sum;
}
