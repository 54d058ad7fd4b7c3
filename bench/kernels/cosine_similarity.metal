// The cosine between a query and each row: a SIMD-group for each row.
#include "common.h"

kernel void cosine_similarity(device float* out [[buffer(0)]],
                              device const float* vectors [[buffer(1)]],
                              device const float* query [[buffer(2)]],
                              constant INDEX& rows [[buffer(3)]],
                              constant INDEX& width [[buffer(4)]],
                              uint position [[thread_position_in_grid]],
                              uint lane [[thread_index_in_simdgroup]]) {
  INDEX row = min(INDEX(position / 32), rows - 1);
  float product = 0.0f, own = 0.0f, other = 0.0f;
  for (INDEX k = lane; k < width; k += 32) {
    float x = vectors[row * width + k], y = query[k];
    product += x * y;
    own += x * x;
    other += y * y;
  }
  product = simd_sum(product);
  own = simd_sum(own);
  other = simd_sum(other);
  if (lane == 0)
    out[row] = product * rsqrt(own * other);
}
