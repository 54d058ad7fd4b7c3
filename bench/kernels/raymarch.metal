// Marches a ray through a lattice of spheres until it hits one or runs out.
#include "common.h"

kernel void raymarch(device float* out [[buffer(0)]],
                     constant INDEX& n [[buffer(1)]],
                     uint2 position [[thread_position_in_grid]]) {
  INDEX column = position.x, row = position.y;
  if (column >= n || row >= n)
    return;
  float dx = float(column) / float(n) - 0.5f, dy = float(row) / float(n) - 0.5f;
  float dz = rsqrt(dx * dx + dy * dy + 1.0f);
  float travelled = 0.0f;
  for (INDEX step = 0; step < 64; ++step) {
    float x = dx * dz * travelled, y = dy * dz * travelled, z = dz * travelled;
    x -= floor(x) + 0.5f;
    y -= floor(y) + 0.5f;
    z -= floor(z) + 0.5f;
    float clearance = sqrt(x * x + y * y + z * z) - 0.25f;
    if (clearance < 0.001f || travelled > 12.0f)
      break;
    travelled += clearance;
  }
  out[row * n + column] = travelled;
}
