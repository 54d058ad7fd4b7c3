#pragma once

#include <metal_stdlib>
using namespace metal;

#ifndef INDEX
#define INDEX uint
#endif

using Image = texture2d<float>;

inline float sampleImage(Image image, int, float u, float v) {
  return image.sample(sampler(filter::linear), float2(u, v)).x;
}
