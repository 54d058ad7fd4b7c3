// Moves each particle, and reflects it at the walls of a box; w is its mass.
#include "common.h"

kernel void particles(device float4* out [[buffer(0)]],
                      device const float4* positions [[buffer(1)]],
                      device const float4* velocities [[buffer(2)]],
                      constant INDEX& n [[buffer(3)]],
                      constant float& step [[buffer(4)]],
                      uint position [[thread_position_in_grid]]) {
  INDEX i = position;
  if (i >= n)
    return;
  float4 at = positions[i], velocity = velocities[i];
  float moved[3] = {at.x + step * velocity.x, at.y + step * velocity.y, at.z + step * velocity.z};
  for (int axis = 0; axis < 3; ++axis) {
    if (moved[axis] > 1.0f)
      moved[axis] = 2.0f - moved[axis];
    else if (moved[axis] < -1.0f)
      moved[axis] = -2.0f - moved[axis];
  }
  out[i] = float4(moved[0], moved[1], moved[2], at.w);
}
