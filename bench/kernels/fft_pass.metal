// One radix-2 pass of a Stockham transform over interleaved complex numbers; `span` is a power of two.
#include "common.h"

kernel void fft_pass(device float* out [[buffer(0)]],
                     device const float* in [[buffer(1)]],
                     constant INDEX& pairs [[buffer(2)]],
                     constant INDEX& span [[buffer(3)]],
                     uint position [[thread_position_in_grid]]) {
  INDEX i = position;
  if (i >= pairs)
    return;
  INDEX k = i & (span - 1);
  float angle = -3.14159265f * float(k) / float(span);
  float cosine = cos(angle), sine = sin(angle);
  float re = in[2 * (i + pairs)], im = in[2 * (i + pairs) + 1];
  float turnedRe = re * cosine - im * sine, turnedIm = re * sine + im * cosine;
  re = in[2 * i];
  im = in[2 * i + 1];
  INDEX j = 2 * i - k;
  out[2 * j] = re + turnedRe;
  out[2 * j + 1] = im + turnedIm;
  out[2 * (j + span)] = re - turnedRe;
  out[2 * (j + span) + 1] = im - turnedIm;
}
