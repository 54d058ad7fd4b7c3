// A SIMD-group for each row: mean, variance, then the scaled and shifted result.
#include "common.h"

kernel void layernorm(device float* out [[buffer(0)]],
                      device const float* in [[buffer(1)]],
                      device const float* gains [[buffer(2)]],
                      device const float* biases [[buffer(3)]],
                      constant INDEX& n [[buffer(4)]],
                      uint position [[thread_position_in_grid]],
                      uint lane [[thread_index_in_simdgroup]]) {
  INDEX row = min(INDEX(position / 32), n - 1);
  device const float* x = in + row * n;
  float sum = 0.0f;
  for (INDEX i = lane; i < n; i += 32)
    sum += x[i];
  float mean = simd_sum(sum) / float(n);
  float squares = 0.0f;
  for (INDEX i = lane; i < n; i += 32)
    squares += (x[i] - mean) * (x[i] - mean);
  float scale = rsqrt(simd_sum(squares) / float(n) + 1e-5f);
  for (INDEX i = lane; i < n; i += 32)
    out[row * n + i] = (x[i] - mean) * scale * gains[i] + biases[i];
}
