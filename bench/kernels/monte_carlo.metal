// Each thread throws 128 points from its own xorshift generator, and counts those in the unit circle.
#include "common.h"

kernel void monte_carlo(device uint* out [[buffer(0)]],
                        constant INDEX& n [[buffer(1)]],
                        uint position [[thread_position_in_grid]]) {
  INDEX i = position;
  if (i >= n)
    return;
  uint state = position * 2654435761u + 1, hits = 0;
  for (INDEX k = 0; k < 128; ++k) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    float x = float(state & 1023) * 0.0009765625f, y = float(state >> 22) * 0.0009765625f;
    if (x * x + y * y < 1.0f)
      ++hits;
  }
  out[i] = hits;
}
