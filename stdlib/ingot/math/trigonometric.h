// sin, cos and tan of floats, in radians and in half turns.
#pragma once

#include "ingot/math/exact.h"

__INGOT_BEGIN_EXACT_ARITHMETIC
namespace metal::__detail {

// An angle as quadrant * pi/2 + remainder, where |remainder| is about pi/4 at most. Two bits of `quadrant`
// count.
struct reduced_angle {
  uint quadrant;
  float remainder;
};

// Up to here, three floats of pi/2 are enough.
constexpr float moderate_angle = 0x1p18f;

inline reduced_angle reduce_moderate(float x) {
  float rounded = fma(x, 2 / pi, rounder);
  float n = rounded - rounder;
  return {bits(rounded), fma(n, 3.430249e-15f / 2, fma(n, 8.742278e-08f / 2, fma(n, -pi / 2, x)))};
}

// Payne and Hanek's method: multiply the mantissa by just those bits of 1 / 2pi that give the fraction of a
// turn.
inline reduced_angle reduce_huge(float x) {
  constexpr ulong word1 = 0x28be60db9391054a, word2 = 0x7f09d5f47d4d3770, word3 = 0x36d8a5664f10e410;
  uint skipped = (bits(x) >> 23) - 150 + 64, word = skipped / 64, shift = skipped % 64;
  ulong first = word == 0 ? 0 : word == 1 ? word1 : word2;
  ulong second = word == 0 ? word1 : word == 1 ? word2 : word3;
  ulong third = word == 0 ? word2 : word == 1 ? word3 : 0;
  ulong high = first << shift | second >> 1 >> (63 - shift);
  ulong low = (second << shift | third >> 1 >> (63 - shift)) >> 32;
  ulong mantissa = (bits(x) & 0x7fffff) | 0x800000;
  ulong turns = mantissa * high + (mantissa * low >> 32);
  float remainder = float(long(turns << 2)) * (pi * 0x1p-65f);
  return {uint((turns + (1ul << 61)) >> 62), x == infinity ? not_a_number : remainder};
}

// Of |x|.
inline reduced_angle reduce(float x) {
  reduced_angle angle = reduce_moderate(fabs(x));
  if (__builtin_expect(fabs(x) > moderate_angle, false))
    angle = reduce_huge(fabs(x));
  return angle;
}

// Of |x| * pi.
inline reduced_angle reduce_half_turns(float x) {
  x = fabs(x) < 0x1p24f ? fabs(x) : x - x;
  float n = rint(2 * x);
  return {uint(int(n)), fma(n, -0.5f, x) * pi};
}

inline float sin(reduced_angle angle) {
  float r = angle.remainder, square = r * r;
  float sine = fma(polynomial(square, -0.16666652f, 0.008332014f, -0.00019495607f), square * r, r);
  float cosine = polynomial(square, 1, -0.49999866f, 0.041654628f, -0.001357668f);
  return flip_sign(angle.quadrant & 1 ? cosine : sine, angle.quadrant << 30);
}
inline float cos(reduced_angle angle) {
  return sin(reduced_angle{angle.quadrant + 1, angle.remainder});
}

inline float sin(float x) {
  return flip_sign(sin(reduce(x)), bits(x));
}
inline float cos(float x) {
  return cos(reduce(x));
}

inline float sincos(float x, float& cosine) {
  reduced_angle angle = reduce(x);
  cosine = cos(angle);
  return flip_sign(sin(angle), bits(x));
}

inline float tan(float x) {
  float cosine, sine = sincos(x, cosine);
  return sine / cosine;
}

// Adding zero turns -0 into +0.
inline float sinpi(float x) {
  return flip_sign(sin(reduce_half_turns(x)) + 0, bits(x));
}
inline float cospi(float x) {
  return cos(reduce_half_turns(x)) + 0;
}
inline float tanpi(float x) {
  return sinpi(x) / cospi(x);
}

namespace fast {

// Huge angles lose all accuracy, but their sines stay within [-1, 1].
inline reduced_angle reduce(float x) {
  return reduce_moderate(at_least(at_most(x, 0x1p22f), -0x1p22f));
}

inline float sin(float x) {
  return __ingot_has_approximations() ? __ingot_approximate_sin(x) : __detail::sin(reduce(x));
}
inline float cos(float x) {
  return __ingot_has_approximations() ? __ingot_approximate_cos(x) : __detail::cos(reduce(x));
}
inline float sincos(float x, float& cosine) {
  cosine = cos(x);
  return sin(x);
}
inline float tan(float x) {
  return divide(sin(x), cos(x));
}

} // namespace fast
} // namespace metal::__detail
__INGOT_END_EXACT_ARITHMETIC
