// A small path tracer: spheres in a room under one light. It also records what the denoiser takes as guides.
#include <metal_stdlib>
using namespace metal;

struct Surface {
  // A sphere's centre and radius, or a wall's normal and distance from the origin.
  float4 shape;
  float3 color;
};

constant int wallCount = 6, surfaceCount = 9, mirror = 8;
constant Surface surfaces[surfaceCount] = {
    {{1, 0, 0, 1.5}, {0.75, 0.2, 0.15}},       {{-1, 0, 0, 1.5}, {0.15, 0.35, 0.7}},
    {{0, 1, 0, 1}, {0.75, 0.75, 0.75}},        {{0, -1, 0, 1}, {0.75, 0.75, 0.75}},
    {{0, 0, 1, 1.2}, {0.75, 0.75, 0.75}},      {{0, 0, -1, 3.5}, {0.5, 0.5, 0.5}},
    {{-0.7, -0.55, -0.1, 0.45}, {0.8, 0.6, 0.2}}, {{0, -0.78, 0.55, 0.22}, {0.3, 0.7, 0.4}},
    {{0.65, -0.5, -0.3, 0.5}, {0.9, 0.9, 0.9}},
};

float random(thread uint& state) {
  state = state * 747796405u + 2891336453u;
  const uint word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
  return float((word >> 22) ^ word) * 0x1p-32f;
}

float distanceTo(int index, float3 origin, float3 direction) {
  const float4 shape = surfaces[index].shape;
  if (index < wallCount)
    return -(dot(origin, shape.xyz) + shape.w) / dot(direction, shape.xyz);
  const float3 offset = shape.xyz - origin;
  const float along = dot(offset, direction);
  return along - sqrt(along * along - dot(offset, offset) + shape.w * shape.w);
}

kernel void render(device packed_float3* color, device packed_float3* albedo, device packed_float3* normal,
                   constant int& samples, uint2 pixel [[thread_position_in_grid]], uint2 size [[threads_per_grid]]) {
  const uint index = pixel.y * size.x + pixel.x;
  uint state = index * 9781;
  float3 light = 0, firstColors = 0, firstNormals = 0;
  for (int sample = 0; sample < samples; ++sample) {
    const float2 film = (float2(pixel) + float2(random(state), random(state)) - float2(size) / 2) / float(size.y);
    float3 origin(0, 0, 3.4), direction = normalize(float3(film.x, -film.y, -1.45)), weight = 1;
    bool isFirst = true;
    for (int bounce = 0; bounce < 5; ++bounce) {
      int hit = 0;
      float nearest = 100;
      for (int surface = 0; surface < surfaceCount; ++surface) {
        const float distance = distanceTo(surface, origin, direction);
        if (distance > 1e-3f && distance < nearest)
          nearest = distance, hit = surface;
      }
      origin += nearest * direction;
      const float3 facing = hit < wallCount ? surfaces[hit].shape.xyz : normalize(origin - surfaces[hit].shape.xyz);
      const bool isDarkTile = hit == 2 && int(floor(origin.x * 2.5f) + floor(origin.z * 2.5f)) % 2 != 0;
      const bool isLamp = hit == 3 && all(abs(origin.xz) < float2(0.8, 0.6));
      light += isLamp ? weight * 7 : float3(0);
      weight *= surfaces[hit].color * (isDarkTile ? 0.4f : 1);
      if (hit == mirror) {
        direction = reflect(direction, facing);
        continue;
      }
      if (isFirst)
        firstColors += isLamp ? float3(1) : weight, firstNormals += facing;
      isFirst = false;
      // A point on the unit sphere, added to the normal, is distributed as diffuse light is.
      const float z = 2 * random(state) - 1, angle = 2 * M_PI_F * random(state);
      direction = normalize(facing * 1.001f + float3(sqrt(1 - z * z) * float2(cos(angle), sin(angle)), z));
    }
  }
  color[index] = light / samples;
  albedo[index] = firstColors / samples;
  normal[index] = firstNormals / samples;
}
