// log, log2 and log10 of floats.
#pragma once

#include "ingot/math/support.h"

__INGOT_BEGIN_EXACT_ARITHMETIC
namespace metal::__detail {

// A number as 2^exponent * (1 + fraction), where 1 + fraction is within a factor of sqrt(2) of 1. For zero,
// infinity, NaN and negative numbers, `exponent` is the logarithm itself.
struct log_argument {
  float exponent, fraction;
};

inline log_argument split_for_log(float x, bool honour_subnormals = true) {
  bool subnormal = honour_subnormals & (x < smallest_normal);
  uint normal = bits(subnormal ? x * 0x1p23f : x);
  uint exponent_bits = (normal - bits(0.70710677f)) & 0xff800000;
  float exponent = fma(int(exponent_bits), 0x1p-23f, subnormal ? -23 : 0);
  exponent = x < infinity ? exponent : x;
  exponent = x == 0 ? -infinity : exponent;
  exponent = x < 0 ? not_a_number : exponent;
  return {exponent, from_bits(normal - exponent_bits) - 1};
}

inline float log_of_mantissa(log_argument x) {
  float f = x.fraction;
  float series = polynomial(f, -0.4999999f, 0.33333948f, -0.25001785f, 0.19962156f, -0.16570027f, 0.1491678f,
                            -0.1430991f, 0.08740542f);
  return fma(series, f * f, f);
}

inline float log(log_argument x) {
  return fma(x.exponent, ln2, log_of_mantissa(x));
}
inline float log2(log_argument x) {
  return fma(log_of_mantissa(x), log2_of_e, x.exponent);
}
inline float log10(log_argument x) {
  // log10(2) in two parts, so that powers of ten give whole numbers. Both are positive, for infinity's sake.
  return fma(x.exponent, 0.30102998f, fma(log_of_mantissa(x), 0.4342945f, x.exponent * 1.5481334e-08f));
}

inline float log(float x) {
  return log(split_for_log(x));
}
inline float log2(float x) {
  return log2(split_for_log(x));
}
inline float log10(float x) {
  return log10(split_for_log(x));
}

// For x >= 0.
inline float log1p(float x) {
  float sum = 1 + x;
  float lost = (x - (sum - 1)) * reciprocal(sum);
  return log(split_for_log(sum, false)) + (x < 0x1p24f ? lost : 0);
}

namespace fast {

inline float log2(float x) {
  return __detail::log2(split_for_log(x, false));
}
// The hardware's is over log2's limit of 2 ulp just below 0.5, but within the limits of what builds on it.
inline float rough_log2(float x) {
  return __ingot_has_approximations() ? __ingot_approximate_log2(x) : log2(x);
}
inline float log(float x) {
  return __ingot_has_approximations() ? rough_log2(x) * ln2 : __detail::log(split_for_log(x, false));
}
inline float log10(float x) {
  return rough_log2(x) * log10_of_2;
}

} // namespace fast
} // namespace metal::__detail
__INGOT_END_EXACT_ARITHMETIC
