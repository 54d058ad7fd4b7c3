// The mean of the table's rows that each bag names: a thread for each result.
#include "common.h"

kernel void embedding_bag(device float* out [[buffer(0)]],
                          device const INDEX* starts [[buffer(1)]],
                          device const INDEX* indices [[buffer(2)]],
                          device const float* table [[buffer(3)]],
                          constant INDEX& bags [[buffer(4)]],
                          constant INDEX& width [[buffer(5)]],
                          uint position [[thread_position_in_grid]]) {
  INDEX i = position, bag = i / width, feature = i % width;
  if (bag >= bags)
    return;
  float sum = 0.0f;
  for (INDEX k = starts[bag]; k < starts[bag + 1]; ++k)
    sum += table[indices[k] * width + feature];
  out[i] = sum / float(starts[bag + 1] - starts[bag]);
}
