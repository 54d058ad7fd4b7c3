// One generation of Conway's Life on a torus of bytes.
#include "common.h"

kernel void life(device uint* out [[buffer(0)]],
                 device const uchar* cells [[buffer(1)]],
                 constant INDEX& n [[buffer(2)]],
                 uint2 position [[thread_position_in_grid]]) {
  INDEX column = position.x, row = position.y;
  if (column >= n || row >= n)
    return;
  uint count = 0;
  for (INDEX dy = 0; dy < 3; ++dy)
    for (INDEX dx = 0; dx < 3; ++dx)
      count += cells[(row + n + dy - 1) % n * n + (column + n + dx - 1) % n];
  out[row * n + column] = count == 3 || (count == 4 && cells[row * n + column] == 1) ? 1 : 0;
}
