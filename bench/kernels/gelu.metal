// An elementwise transcendental function.
#include "common.h"

kernel void gelu(device float* out [[buffer(0)]],
                 device const float* in [[buffer(1)]],
                 constant INDEX& n [[buffer(2)]],
                 uint position [[thread_position_in_grid]]) {
  INDEX i = position;
  if (i >= n)
    return;
  float x = in[i];
  out[i] = 0.5f * x * (1.0f + tanh(0.7978845608f * (x + 0.044715f * x * x * x)));
}
