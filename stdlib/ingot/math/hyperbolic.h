// The hyperbolic functions of floats, and their inverses.
#pragma once

#include "ingot/math/exact.h"
#include "ingot/math/exponential.h"
#include "ingot/math/logarithm.h"

__INGOT_BEGIN_EXACT_ARITHMETIC
namespace metal::__detail {

// (e^x - 1) / 4, for x from 0 to 89.5. The quarter keeps it finite for as long as sinh and cosh are.
inline float quarter_expm1(float x) {
  float rounded = fma(x, log2_of_e, rounder + 125);
  float r = minus_ln2_times(x, rounded - (rounder + 125));
  float series = polynomial(r, 0.49999997f, 0.16666546f, 0.041667435f, 0.008366265f, 0.0013870675f);
  float scale = from_bits(bits(rounded) << 23);
  return fma(fma(series, r * r, r), scale, scale - 0.25f);
}

inline float sinh(float x) {
  float quarter = quarter_expm1(at_most(fabs(x), 89.5f));
  float magnitude = fma(quarter, 2, 0.5f * (quarter / (quarter + 0.25f)));
  return fabs(x) < 0x1p-12f ? x : copysign(magnitude, x);
}

inline float cosh(float x) {
  float quarter = quarter_expm1(at_most(fabs(x), 89.5f)) + 0.25f;
  return fma(quarter, 2, 0.125f * reciprocal(quarter));
}

// Its absolute error is small, but near zero its relative error is not.
inline float approximate_tanh(float x) {
  return fma(__ingot_approximate_reciprocal(__ingot_approximate_exp2(x * (2 * log2_of_e)) + 1), -2, 1);
}

inline float tanh(float x) {
  if (__ingot_has_approximations()) {
    float square = x * x, magnitude = fabs(x);
    float series = polynomial(square, -0.33332598f, 0.13313127f, -0.05221223f, 0.0156132f);
    return copysign(
        magnitude < 0.6f ? fma(series * square, magnitude, magnitude) : approximate_tanh(magnitude), x);
  }
  // The addition formula, for |x| = n ln 2 / 2 + r. The tanh of the first term is (2^n - 1) / (2^n + 1).
  float magnitude = at_most(fabs(x), 10);
  float rounded = fma(magnitude, 2 * log2_of_e, rounder + 127);
  float r = fma(rounded - (rounder + 127), -ln2 / 2, magnitude), square = r * r;
  float tanh_r = fma(polynomial(square, -0.3333127f, 0.1311044f), square * r, r);
  float power = from_bits(bits(rounded) << 23);
  return flip_sign(fma(power + 1, tanh_r, power - 1) / fma(power - 1, tanh_r, power + 1), bits(x));
}

// From here on, both asinh x and acosh x are log 2x.
constexpr float huge_hyperbolic = 0x1p30f;

inline float asinh(float x) {
  bool huge = fabs(x) > huge_hyperbolic;
  float excess = huge ? 0 : x * x / (1 + sqrt(fma(x, x, 1)));
  return copysign(log1p(fabs(x) + excess) + (huge ? ln2 : 0), x);
}

inline float acosh(float x) {
  bool huge = x > huge_hyperbolic;
  float above = x - 1;
  float result = log1p(above + (huge ? 0 : sqrt(fma(above, above, 2 * above)))) + (huge ? ln2 : 0);
  return x < 1 ? not_a_number : result;
}

inline float atanh(float x) {
  float result = copysign(0.5f * log1p(2 * fabs(x) / (1 - fabs(x))), x);
  return fabs(x) > 1 ? not_a_number : result;
}

namespace fast {

inline float tanh(float x) {
  __ingot_note_tanh_overflow(x > 44);
  return __ingot_has_approximations() ? approximate_tanh(x) : __detail::tanh(x);
}

} // namespace fast
} // namespace metal::__detail
__INGOT_END_EXACT_ARITHMETIC
