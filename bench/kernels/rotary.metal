// Rotary position embedding of rows of 128: a thread turns one pair.
#include "common.h"

kernel void rotary(device float* out [[buffer(0)]],
                   device const float* in [[buffer(1)]],
                   constant INDEX& rows [[buffer(2)]],
                   uint2 position [[thread_position_in_grid]]) {
  INDEX pair = position.x, row = position.y;
  if (row >= rows)
    return;
  float angle = float(row % 512) * exp2(float(pair) * -0.2076205f);
  float cosine = cos(angle), sine = sin(angle);
  INDEX i = row * 128 + 2 * pair;
  float first = in[i], second = in[i + 1];
  out[i] = first * cosine - second * sine;
  out[i + 1] = first * sine + second * cosine;
}
