// A matrix in compressed rows of uneven length times a vector: a thread for each row.
#include "common.h"

kernel void sparse_matvec(device float* out [[buffer(0)]],
                          device const INDEX* starts [[buffer(1)]],
                          device const INDEX* columns [[buffer(2)]],
                          device const float* values [[buffer(3)]],
                          device const float* x [[buffer(4)]],
                          constant INDEX& n [[buffer(5)]],
                          uint position [[thread_position_in_grid]]) {
  INDEX row = position;
  if (row >= n)
    return;
  float sum = 0.0f;
  for (INDEX k = starts[row]; k < starts[row + 1]; ++k)
    sum += values[k] * x[columns[k]];
  out[row] = sum;
}
