// 3x3 over 8 planar channels with zero padding: a thread for each result, which it finds by division.
#include "common.h"

kernel void convolution(device float* out [[buffer(0)]],
                        device const float* in [[buffer(1)]],
                        device const float* weights [[buffer(2)]],
                        constant INDEX& n [[buffer(3)]],
                        uint position [[thread_position_in_grid]]) {
  INDEX i = position;
  if (i >= 8 * n * n)
    return;
  INDEX column = i % n, row = i / n % n, filter = i / (n * n);
  float sum = 0.0f;
  for (INDEX channel = 0; channel < 8; ++channel) {
    for (int dy = 0; dy < 3; ++dy) {
      for (int dx = 0; dx < 3; ++dx) {
        int y = int(row) + dy - 1, x = int(column) + dx - 1;
        if (y >= 0 && y < int(n) && x >= 0 && x < int(n))
          sum += in[(channel * n + y) * n + x] * weights[((filter * 8 + channel) * 3 + dy) * 3 + dx];
      }
    }
  }
  out[i] = sum;
}
