// Compresses a brightness, and interpolates in a curve of 256 pieces.
#include "common.h"

kernel void tone_curve(device float* out [[buffer(0)]],
                       device const float* in [[buffer(1)]],
                       device const float* curve [[buffer(2)]],
                       constant INDEX& n [[buffer(3)]],
                       uint position [[thread_position_in_grid]]) {
  INDEX i = position;
  if (i >= n)
    return;
  float place = 256.0f * fabs(in[i]) / (1.0f + fabs(in[i]));
  INDEX piece = min(int(place), 255);
  out[i] = curve[piece] + (curve[piece + 1] - curve[piece]) * (place - float(piece));
}
