// A video frame in NV12 to packed pixels, in integers.
#include "common.h"

kernel void yuv_to_rgb(device uint* out [[buffer(0)]],
                       device const uchar* luma [[buffer(1)]],
                       device const uchar* chroma [[buffer(2)]],
                       constant INDEX& n [[buffer(3)]],
                       uint2 position [[thread_position_in_grid]]) {
  INDEX x = position.x, y = position.y;
  if (x >= n || y >= n)
    return;
  INDEX pair = y / 2 * n + x / 2 * 2;
  int grey = 298 * (luma[y * n + x] - 16) + 128, u = chroma[pair] - 128, v = chroma[pair + 1] - 128;
  int red = clamp((grey + 409 * v) >> 8, 0, 255);
  int green = clamp((grey - 100 * u - 208 * v) >> 8, 0, 255);
  int blue = clamp((grey + 516 * u) >> 8, 0, 255);
  out[y * n + x] = red | green << 8 | blue << 16;
}
