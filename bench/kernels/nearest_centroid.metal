// The assignment step of k-means, for points of 8 coordinates and 32 centroids.
#include "common.h"

kernel void nearest_centroid(device uint* out [[buffer(0)]],
                             device const float* points [[buffer(1)]],
                             device const float* centroids [[buffer(2)]],
                             constant INDEX& n [[buffer(3)]],
                             uint position [[thread_position_in_grid]]) {
  INDEX i = position;
  if (i >= n)
    return;
  float least = FLT_MAX;
  INDEX nearest = 0;
  for (INDEX c = 0; c < 32; ++c) {
    float square = 0.0f;
    for (INDEX d = 0; d < 8; ++d) {
      float offset = points[i * 8 + d] - centroids[c * 8 + d];
      square += offset * offset;
    }
    if (square < least) {
      least = square;
      nearest = c;
    }
  }
  out[i] = nearest;
}
