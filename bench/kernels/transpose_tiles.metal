// Transposes through a padded 32x32 tile, with 32x8 threads.
#include "common.h"

kernel void transpose_tiles(device float* out [[buffer(0)]],
                            device const float* in [[buffer(1)]],
                            constant INDEX& n [[buffer(2)]],
                            uint2 group [[threadgroup_position_in_grid]],
                            uint2 localPosition [[thread_position_in_threadgroup]]) {
  threadgroup float tile[32][33];
  INDEX x = localPosition.x, left = group.x * 32, top = group.y * 32;
  for (INDEX y = localPosition.y; y < 32; y += 8)
    if (left + x < n && top + y < n)
      tile[y][x] = in[(top + y) * n + left + x];
  threadgroup_barrier(mem_flags::mem_threadgroup);
  for (INDEX y = localPosition.y; y < 32; y += 8)
    if (top + x < n && left + y < n)
      out[(left + y) * n + top + x] = tile[x][y];
}
