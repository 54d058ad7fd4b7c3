// A matrix of 4-bit weights, with a scale for each 32, times a vector: a SIMD-group for each row.
#include "common.h"

kernel void matvec4(device float* out [[buffer(0)]],
                    device const uint* weights [[buffer(1)]],
                    device const float* scales [[buffer(2)]],
                    device const float* x [[buffer(3)]],
                    constant INDEX& rows [[buffer(4)]],
                    constant INDEX& words [[buffer(5)]],
                    uint group [[threadgroup_position_in_grid]],
                    uint simdgroup [[simdgroup_index_in_threadgroup]],
                    uint lane [[thread_index_in_simdgroup]]) {
  INDEX row = group * 4 + simdgroup;
  float sum = 0.0f;
  if (row < rows) {
    for (INDEX w = lane; w < words; w += 32) {
      uint nibbles = weights[row * words + w];
      float partial = 0.0f;
      for (INDEX k = 0; k < 8; ++k)
        partial += float(int((nibbles >> (4 * k)) & 15) - 8) * x[w * 8 + k];
      sum += partial * scales[(row * words + w) / 4];
    }
  }
  sum = simd_sum(sum);
  if (lane == 0 && row < rows)
    out[row] = sum;
}
