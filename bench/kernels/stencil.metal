// A 5x5 filter, clamped at the image's edges.
#include "common.h"

kernel void stencil(device float* out [[buffer(0)]],
                    device const float* in [[buffer(1)]],
                    device const float* weights [[buffer(2)]],
                    constant INDEX& n [[buffer(3)]],
                    uint2 position [[thread_position_in_grid]]) {
  INDEX column = position.x, row = position.y;
  if (column >= n || row >= n)
    return;
  float sum = 0.0f;
  for (int dy = -2; dy <= 2; ++dy) {
    for (int dx = -2; dx <= 2; ++dx) {
      INDEX y = clamp(int(row) + dy, 0, int(n) - 1);
      INDEX x = clamp(int(column) + dx, 0, int(n) - 1);
      sum += weights[(dy + 2) * 5 + dx + 2] * in[y * n + x];
    }
  }
  out[row * n + column] = sum;
}
