// One head of 128 dimensions with an online softmax: a SIMD-group for each query.
#include "common.h"

kernel void attention(device float* out [[buffer(0)]],
                      device const float* queries [[buffer(1)]],
                      device const float* keys [[buffer(2)]],
                      device const float* values [[buffer(3)]],
                      constant INDEX& n [[buffer(4)]],
                      uint group [[threadgroup_position_in_grid]],
                      uint simdgroup [[simdgroup_index_in_threadgroup]],
                      uint laneIndex [[thread_index_in_simdgroup]]) {
  INDEX lane = laneIndex;
  INDEX row = min(INDEX(group * 4 + simdgroup), n - 1);
  float query[4], result[4];
  for (INDEX d = 0; d < 4; ++d) {
    query[d] = queries[row * 128 + d * 32 + lane] * 0.08838835f;
    result[d] = 0.0f;
  }
  float maximum = -FLT_MAX, total = 0.0f;
  for (INDEX j = 0; j < n; ++j) {
    float score = 0.0f;
    for (INDEX d = 0; d < 4; ++d)
      score += query[d] * keys[j * 128 + d * 32 + lane];
    score = simd_sum(score);
    float nextMaximum = fmax(maximum, score);
    float decay = exp(maximum - nextMaximum), weight = exp(score - nextMaximum);
    maximum = nextMaximum;
    total = total * decay + weight;
    for (INDEX d = 0; d < 4; ++d)
      result[d] = result[d] * decay + weight * values[j * 128 + d * 32 + lane];
  }
  for (INDEX d = 0; d < 4; ++d)
    out[row * 128 + d * 32 + lane] = result[d] / total;
}
