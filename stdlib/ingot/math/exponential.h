// exp, exp2 and exp10 of floats. As on an Apple GPU, subnormal results are zero.
#pragma once

#include "ingot/math/support.h"

__INGOT_BEGIN_EXACT_ARITHMETIC
namespace metal::__detail {

// For |x| <= 1/2.
inline float exp2_near_zero(float x) {
  return polynomial(x, 1, 0.693147f, 0.24022247f, 0.055507112f, 0.009671294f, 0.0013269406f);
}

// Multiplies `mantissa` by 2^n, where `rounded` is n + rounder. The result is normal for `x` from `low` to
// `high`.
inline float with_exponent(float mantissa, float rounded, float x, float low, float high) {
  float result = from_bits(bits(mantissa) + (bits(rounded) << 23));
  result = x < low ? 0 : result;
  return x <= high ? result : x + infinity;
}

constexpr float exp_low = -87.33654f, exp_high = 88.72283f;

inline float exp2(float x) {
  if (__ingot_has_approximations())
    return __ingot_approximate_exp2(x);
  float rounded = x + rounder;
  return with_exponent(exp2_near_zero(x - (rounded - rounder)), rounded, x, -126, 0x1.fffffep6f);
}

// x - n ln 2, with no loss to cancellation.
inline float minus_ln2_times(float x, float n) {
  return fma(n, -ln2_tail, fma(n, -ln2, x));
}

inline float exp(float x) {
  if (__ingot_has_approximations()) {
    // The second factor makes up for the rounding of the exponent. The fmax drops the NaN that infinity
    // gives.
    float exponent = x * log2_of_e;
    return __ingot_approximate_exp2(exponent) * fmax(1 + minus_ln2_times(x, exponent), 0.5f);
  }
  float rounded = fma(x, log2_of_e, rounder);
  float r = minus_ln2_times(x, rounded - rounder);
  float mantissa = polynomial(r, 1, 0.9999997f, 0.49999148f, 0.16667649f, 0.0418982f, 0.00828965f);
  return with_exponent(mantissa, rounded, x, exp_low, exp_high);
}

constexpr float log2_of_10 = 3.321928f;

inline float exp10(float x) {
  float rounded = fma(x, log2_of_10, rounder);
  float n = rounded - rounder;
  float r = fma(n, 1.4320989e-08f, fma(n, -log10_of_2, x));
  return with_exponent(exp2_near_zero(r * log2_of_10), rounded, x, -37.92978f, 38.531837f);
}

namespace fast {

inline float exp(float x) {
  if (__ingot_has_approximations())
    return __ingot_approximate_exp2(x * log2_of_e);
  float rounded = fma(x, log2_of_e, rounder);
  return with_exponent(exp2_near_zero(fma(x, log2_of_e, rounder - rounded)), rounded, x, exp_low, exp_high);
}

inline float exp10(float x) {
  return __detail::exp2(x * log2_of_10);
}

} // namespace fast
} // namespace metal::__detail
__INGOT_END_EXACT_ARITHMETIC
