// Turns a square texture about its centre, with bilinear filtering. The twins filter by hand.
#include "common.h"

kernel void resample(device float* out [[buffer(0)]],
                     Image in [[texture(0)]],
                     constant INDEX& n [[buffer(1)]],
                     uint2 position [[thread_position_in_grid]]) {
  INDEX column = position.x, row = position.y;
  if (column >= n || row >= n)
    return;
  float x = (float(column) + 0.5f) / float(n) - 0.5f, y = (float(row) + 0.5f) / float(n) - 0.5f;
  out[row * n + column] = sampleImage(in, n, 0.5f + 0.96f * x - 0.28f * y, 0.5f + 0.28f * x + 0.96f * y);
}
