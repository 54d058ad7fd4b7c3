// Loads at random indices.
#include "common.h"

kernel void gather(device float* out [[buffer(0)]],
                   device const float* table [[buffer(1)]],
                   device const INDEX* indices [[buffer(2)]],
                   constant INDEX& n [[buffer(3)]],
                   uint position [[thread_position_in_grid]]) {
  INDEX i = position;
  if (i < n)
    out[i] = table[indices[i]];
}
