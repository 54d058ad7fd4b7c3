// A matrix product through 16x16 tiles of threadgroup memory, one result for each thread.
#include "common.h"

kernel void sgemm(device float* c [[buffer(0)]],
                  device const float* a [[buffer(1)]],
                  device const float* b [[buffer(2)]],
                  constant INDEX& n [[buffer(3)]],
                  uint2 position [[thread_position_in_grid]],
                  uint2 localPosition [[thread_position_in_threadgroup]]) {
  threadgroup float aTile[16][16];
  threadgroup float bTile[16][16];
  INDEX row = position.y, column = position.x, x = localPosition.x, y = localPosition.y;
  float sum = 0.0f;
  for (INDEX start = 0; start < n; start += 16) {
    aTile[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0.0f;
    bTile[y][x] = start + y < n && column < n ? b[(start + y) * n + column] : 0.0f;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    for (INDEX k = 0; k < 16; ++k)
      sum += aTile[y][k] * bTile[k][x];
    threadgroup_barrier(mem_flags::mem_threadgroup);
  }
  if (row < n && column < n)
    c[row * n + column] = sum;
}
