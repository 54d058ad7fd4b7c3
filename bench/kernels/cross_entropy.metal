// The loss of each row of logits against its label: a threadgroup of 128 for each row, with tree reductions.
#include "common.h"

kernel void cross_entropy(device float* out [[buffer(0)]],
                          device const float* logits [[buffer(1)]],
                          device const INDEX* labels [[buffer(2)]],
                          constant INDEX& n [[buffer(3)]],
                          uint group [[threadgroup_position_in_grid]],
                          uint localPosition [[thread_position_in_threadgroup]]) {
  threadgroup float partial[128];
  INDEX t = localPosition, row = group;
  float maximum = -FLT_MAX;
  for (INDEX i = t; i < n; i += 128)
    maximum = fmax(maximum, logits[row * n + i]);
  partial[t] = maximum;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  for (INDEX stride = 64; stride > 0; stride /= 2) {
    if (t < stride)
      partial[t] = fmax(partial[t], partial[t + stride]);
    threadgroup_barrier(mem_flags::mem_threadgroup);
  }
  maximum = partial[0];
  threadgroup_barrier(mem_flags::mem_threadgroup);

  float sum = 0.0f;
  for (INDEX i = t; i < n; i += 128)
    sum += exp(logits[row * n + i] - maximum);
  partial[t] = sum;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  for (INDEX stride = 64; stride > 0; stride /= 2) {
    if (t < stride)
      partial[t] += partial[t + stride];
    threadgroup_barrier(mem_flags::mem_threadgroup);
  }
  if (t == 0)
    out[row] = maximum + log(partial[0]) - logits[row * n + labels[row]];
}
