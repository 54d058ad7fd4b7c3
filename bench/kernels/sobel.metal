// The strength of edges in an image of bytes.
#include "common.h"

kernel void sobel(device float* out [[buffer(0)]],
                  device const uchar* in [[buffer(1)]],
                  constant INDEX& n [[buffer(2)]],
                  uint2 position [[thread_position_in_grid]]) {
  INDEX x = position.x, y = position.y, i = y * n + x;
  if (x >= n || y >= n)
    return;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) {
    out[i] = 0.0f;
    return;
  }
  int across = in[i - n + 1] + 2 * in[i + 1] + in[i + n + 1] - in[i - n - 1] - 2 * in[i - 1] - in[i + n - 1];
  int down = in[i + n - 1] + 2 * in[i + n] + in[i + n + 1] - in[i - n - 1] - 2 * in[i - n] - in[i - n + 1];
  out[i] = sqrt(float(across * across + down * down));
}
