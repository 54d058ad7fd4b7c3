// asin, acos, atan and atan2 of floats.
#pragma once

#include "ingot/math/support.h"

__INGOT_BEGIN_EXACT_ARITHMETIC
namespace metal::__detail {

// asin |x| for |x| <= 1/2, and otherwise acos |x| / 2.
inline float folded_asin(float x) {
  bool large = fabs(x) > 0.5f;
  float square = large ? fma(fabs(x), -0.5f, 0.5f) : x * x;
  float s = large ? sqrt(square) : fabs(x);
  return fma(polynomial(square, 0.16666752f, 0.0749531f, 0.04546902f, 0.024185503f, 0.042157013f), square * s,
             s);
}

inline float asin(float x) {
  float folded = folded_asin(x);
  return copysign(fabs(x) > 0.5f ? fma(folded, -2, pi / 2) : folded, x);
}

inline float acos(float x) {
  float folded = copysign(folded_asin(x), x);
  return fabs(x) > 0.5f ? fma(folded, 2, x < 0 ? pi : 0) : pi / 2 - folded;
}

// atan(ratio), or its complement if `steep`, for a ratio from 0 to 1.
inline float folded_atan(float ratio, bool steep) {
  float square = ratio * ratio;
  float series = polynomial(square, -0.33333153f, 0.19993769f, -0.14211024f, 0.10665893f, -0.075519934f,
                            0.043209426f, -0.01636652f, 0.0029203598f);
  float angle = fma(series, square * ratio, ratio);
  return steep ? pi / 2 - angle : angle;
}

inline float atan(float x) {
  bool steep = fabs(x) > 1;
  return copysign(folded_atan(steep ? reciprocal(fabs(x)) : fabs(x), steep), x);
}

inline float atan2(float y, float x) {
  bool steep = fabs(y) > fabs(x);
  float smaller = fabs(steep ? x : y), larger = fabs(steep ? y : x);
  float angle = folded_atan(smaller == larger ? float(larger != 0) : smaller / larger, steep);
  return copysign(int(bits(x)) < 0 ? pi - angle : angle, y);
}

} // namespace metal::__detail
__INGOT_END_EXACT_ARITHMETIC
