// A loop that each thread leaves at its own time.
#include "common.h"

kernel void mandelbrot(device uint* out [[buffer(0)]],
                       constant INDEX& n [[buffer(1)]],
                       constant INDEX& limit [[buffer(2)]],
                       uint2 position [[thread_position_in_grid]]) {
  INDEX column = position.x, row = position.y;
  if (column >= n || row >= n)
    return;
  float cx = 3.0f * float(column) / float(n) - 2.0f;
  float cy = 3.0f * float(row) / float(n) - 1.5f;
  float x = 0.0f, y = 0.0f;
  INDEX steps = 0;
  while (steps < limit && x * x + y * y <= 4.0f) {
    float next = x * x - y * y + cx;
    y = 2.0f * x * y + cy;
    x = next;
    ++steps;
  }
  out[row * n + column] = steps;
}
