// One multiply-add for three words of memory traffic.
#include "common.h"

kernel void saxpy(device float* out [[buffer(0)]],
                  device const float* x [[buffer(1)]],
                  device const float* y [[buffer(2)]],
                  constant float& a [[buffer(3)]],
                  constant INDEX& n [[buffer(4)]],
                  uint position [[thread_position_in_grid]]) {
  INDEX i = position;
  if (i < n)
    out[i] = a * x[i] + y[i];
}
