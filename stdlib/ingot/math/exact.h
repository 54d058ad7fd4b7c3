// The float functions whose results are exact or correctly rounded.
#pragma once

#include "ingot/math/support.h"

__INGOT_BEGIN_EXACT_ARITHMETIC
namespace metal::__detail {

inline float floor(float x) {
  return __builtin_elementwise_floor(x);
}
inline float ceil(float x) {
  return __builtin_elementwise_ceil(x);
}
inline float trunc(float x) {
  return __builtin_elementwise_trunc(x);
}
inline float rint(float x) {
  return __builtin_elementwise_roundeven(x);
}
inline float round(float x) {
  return trunc(x + copysign(0x1.fffffep-2f, x));
}
inline float fract(float x) {
  return at_most(x - floor(x), 0x1.fffffep-1f);
}
inline float divide(float x, float y) {
  return x / y;
}
inline float fdim(float x, float y) {
  return x <= y ? 0 : x - y;
}
inline float fmin3(float x, float y, float z) {
  return fmin(x, fmin(y, z));
}
inline float fmax3(float x, float y, float z) {
  return fmax(x, fmax(y, z));
}
inline float fmedian3(float x, float y, float z) {
  return fmax(fmin(x, y), fmin(fmax(x, y), z));
}

inline float modf(float x, float& whole) {
  whole = trunc(x);
  return copysign(x == whole ? 0 : x - whole, x);
}

inline bool is_finite_nonzero(float x) {
  return (fabs(x) > 0) & (fabs(x) < infinity);
}

inline float frexp(float x, int& exponent) {
  bool subnormal = fabs(x) < smallest_normal;
  uint normal = bits(subnormal ? x * 0x1p24f : x);
  exponent = is_finite_nonzero(x) ? int(normal >> 23 & 0xff) - (subnormal ? 150 : 126) : 0;
  return is_finite_nonzero(x) ? from_bits((normal & 0x807fffff) | 0x3f000000) : x;
}

inline int ilogb(float x) {
  int exponent;
  frexp(x, exponent);
  return is_finite_nonzero(x) ? exponent - 1 : fabs(x) == infinity ? 0x7fffffff : -0x7fffffff - 1;
}

inline float ldexp(float x, int exponent) {
  exponent = exponent < -300 ? -300 : exponent > 300 ? 300 : exponent;
  // The largest step comes last, so that only it rounds.
  int last = exponent < -126 ? -126 : exponent > 127 ? 127 : exponent;
  int first = (exponent - last) >> 1;
  return x * power_of_two(first) * power_of_two(exponent - last - first) * power_of_two(last);
}

// Exact while the quotient is below 2^23, where the rounded one is at most one too large.
inline float short_remainder(float x, float y) {
  float remainder = fma(-trunc(x / y), y, x);
  return remainder < 0 ? remainder + y : remainder;
}

inline float fmod(float x, float y) {
  float dividend = fabs(x), divisor = fabs(y);
  bool defined = (dividend < infinity) & (divisor > 0);
  while (__builtin_expect(defined & (dividend > divisor * 0x1p22f), false))
    dividend = short_remainder(dividend, ldexp(divisor, ilogb(dividend) - ilogb(divisor) - 21));
  float remainder = dividend < divisor ? dividend : short_remainder(dividend, divisor);
  return defined ? copysign(remainder, x) : not_a_number;
}

template <class Bits, class T>
T next_after(T x, T y) {
  Bits smallest = Bits(y < 0) << (8 * sizeof(T) - 1) | 1;
  Bits stepped = __builtin_bit_cast(Bits, x) + ((x < y) == (x > 0) ? 1 : -1);
  T next = __builtin_bit_cast(T, x == 0 ? smallest : stepped);
  return __builtin_isunordered(x, y) ? x + y : x == y ? y : next;
}
inline float nextafter(float x, float y) {
  return next_after<uint>(x, y);
}

// One step of Halley's method, on a residual computed without rounding error.
inline float rsqrt(float x) {
  bool rescale = __ingot_has_approximations() & (x < smallest_normal);
  x = rescale ? x * 0x1p24f : x;
  float estimate = __ingot_approximate_rsqrt(x);
  float root = x * estimate;
  float residual = fma(-fma(x, estimate, -root), estimate, fma(-root, estimate, 1));
  float refined = fma(estimate * residual, fma(residual, 0.375f, 0.5f), estimate);
  float result = residual == residual ? refined : estimate;
  return rescale ? result * 0x1p12f : result;
}

namespace fast {

inline float divide(float x, float y) {
  return __ingot_has_approximations() ? x * __ingot_approximate_reciprocal(y) : x / y;
}

inline float rsqrt(float x) {
  return __ingot_has_approximations() ? __ingot_approximate_rsqrt(x) : __detail::rsqrt(x);
}

inline float sqrt(float x) {
  return __ingot_has_approximations() ? reciprocal(rsqrt(x)) : __builtin_elementwise_sqrt(x);
}

} // namespace fast

} // namespace metal::__detail
__INGOT_END_EXACT_ARITHMETIC
