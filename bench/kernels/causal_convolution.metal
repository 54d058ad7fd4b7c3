// Each channel's last four steps under weights of its own, then SiLU.
#include "common.h"

kernel void causal_convolution(device float* out [[buffer(0)]],
                               device const float* in [[buffer(1)]],
                               device const float* weights [[buffer(2)]],
                               constant INDEX& n [[buffer(3)]],
                               uint2 position [[thread_position_in_grid]]) {
  INDEX channel = position.x, step = position.y;
  if (channel >= n)
    return;
  float sum = 0.0f;
  for (INDEX tap = 0; tap < 4; ++tap)
    if (step + tap >= 3)
      sum += weights[channel * 4 + tap] * in[(step + tap - 3) * n + channel];
  out[step * n + channel] = sum / (1.0f + exp(-sum));
}
