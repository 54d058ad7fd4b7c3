// The nearest of some codes of 256 bits to each query.
#include "common.h"

kernel void hamming(device uint* out [[buffer(0)]],
                    device const uint* queries [[buffer(1)]],
                    device const uint* codes [[buffer(2)]],
                    constant INDEX& n [[buffer(3)]],
                    constant INDEX& known [[buffer(4)]],
                    uint position [[thread_position_in_grid]]) {
  INDEX i = position;
  if (i >= n)
    return;
  uint query[8], least = 257, nearest = 0;
  for (INDEX k = 0; k < 8; ++k)
    query[k] = queries[8 * i + k];
  for (INDEX code = 0; code < known; ++code) {
    uint distance = 0;
    for (INDEX k = 0; k < 8; ++k)
      distance += popcount(query[k] ^ codes[8 * code + k]);
    if (distance < least) {
      least = distance;
      nearest = code;
    }
  }
  out[i] = nearest;
}
