// A small step that depends on the one before, for the cost of launching.
#include "common.h"

kernel void chain(device uint* out [[buffer(0)]],
                  device const uint* in [[buffer(1)]],
                  constant uint& increment [[buffer(2)]],
                  uint position [[thread_position_in_grid]]) {
  out[position] = in[position] + increment;
}
