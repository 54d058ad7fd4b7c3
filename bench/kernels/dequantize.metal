// Bytes to floats, with a scale and a bias for each 64: a thread for each four.
#include "common.h"

kernel void dequantize(device float4* out [[buffer(0)]],
                       device const uchar* codes [[buffer(1)]],
                       device const float* scales [[buffer(2)]],
                       device const float* biases [[buffer(3)]],
                       constant INDEX& n [[buffer(4)]],
                       uint position [[thread_position_in_grid]]) {
  INDEX i = position;
  if (i >= n)
    return;
  float scale = scales[i / 16], bias = biases[i / 16];
  out[i] = float4(codes[4 * i] * scale + bias, codes[4 * i + 1] * scale + bias,
                  codes[4 * i + 2] * scale + bias, codes[4 * i + 3] * scale + bias);
}
