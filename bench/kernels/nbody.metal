// The acceleration of each body by all the others; w is a body's mass.
#include "common.h"

kernel void nbody(device float4* out [[buffer(0)]],
                  device const float4* bodies [[buffer(1)]],
                  constant INDEX& n [[buffer(2)]],
                  uint position [[thread_position_in_grid]]) {
  INDEX i = position;
  if (i >= n)
    return;
  float4 self = bodies[i];
  float ax = 0.0f, ay = 0.0f, az = 0.0f;
  for (INDEX j = 0; j < n; ++j) {
    float4 other = bodies[j];
    float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
    float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
    float strength = other.w * inverse * inverse * inverse;
    ax += strength * dx;
    ay += strength * dy;
    az += strength * dz;
  }
  out[i] = float4(ax, ay, az, 0.0f);
}
