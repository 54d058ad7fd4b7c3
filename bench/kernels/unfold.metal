// Copies the padded 3x3 windows of planar images into the columns of a matrix: a thread for each element.
#include "common.h"

kernel void unfold(device float* out [[buffer(0)]],
                   device const float* in [[buffer(1)]],
                   constant INDEX& count [[buffer(2)]],
                   constant INDEX& n [[buffer(3)]],
                   uint position [[thread_position_in_grid]]) {
  INDEX i = position, tap = i / n / n;
  if (i >= count)
    return;
  int y = int(i / n % n + tap / 3 % 3) - 1, x = int(i % n + tap % 3) - 1;
  out[i] = y >= 0 && y < int(n) && x >= 0 && x < int(n) ? in[(tap / 9 * n + y) * n + x] : 0.0f;
}
