// A matrix product straight from device memory, one result for each thread.
#include "common.h"

kernel void naive_matmul(device float* c [[buffer(0)]],
                         device const float* a [[buffer(1)]],
                         device const float* b [[buffer(2)]],
                         constant INDEX& n [[buffer(3)]],
                         uint2 position [[thread_position_in_grid]]) {
  INDEX column = position.x, row = position.y;
  if (column >= n || row >= n)
    return;
  float sum = 0.0f;
  for (INDEX k = 0; k < n; ++k)
    sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}
