// pow and powr of floats.
#pragma once

#include "ingot/math/exact.h"
#include "ingot/math/exponential.h"
#include "ingot/math/logarithm.h"

__INGOT_BEGIN_EXACT_ARITHMETIC
namespace metal::__detail {

// The unevaluated sum of two floats.
struct extended {
  float head, tail;
};

// For |larger| >= |smaller|, or zero.
inline extended exact_sum(float larger, float smaller) {
  float head = larger + smaller;
  return {head, (larger - head) + smaller};
}

// To 29 bits, since the exponent of pow magnifies the error by up to 128. log(1 + f) = 2 atanh(f / (2 + f)).
inline extended extended_log2(float x) {
  constexpr float scale = 2.88539f, scale_tail = 3.851926e-08f; // 2 / ln 2
  log_argument split = split_for_log(x);
  float f = split.fraction;
  float inverse = reciprocal(2 + f);
  float s = f * inverse, square = s * s;
  float s_tail = fma(-s, f, fma(-2, s, f)) * inverse;
  float linear = s * scale;
  float rest = fma(s_tail, fma(square, scale, scale), fma(s, scale, -linear));
  rest = fma(s, polynomial(square, scale_tail, 0.96179825f, 0.5767564f, 0.43090573f), rest);
  extended mantissa = exact_sum(linear, rest);
  extended sum = exact_sum(split.exponent, mantissa.head);
  return {sum.head, sum.tail + mantissa.tail};
}

// 2^(y log2 x).
inline float exp2_of_product(float x, float y) {
  extended logarithm = extended_log2(x);
  float head = y * logarithm.head;
  float tail = fabs(head) < 200 ? fma(y, logarithm.tail, fma(y, logarithm.head, -head)) : 0;
  head = at_least(at_most(head, 200), -200);
  float rounded = head + rounder;
  int n = bits(rounded) - bits(rounder);
  return exp2_near_zero(head - (rounded - rounder) + tail) * power_of_two(n >> 1) *
         power_of_two(n - (n >> 1));
}

// pow(x, y), given |x|^y. For a constant `y` little of this remains, and for a small integer nothing else
// does.
inline float signed_power(float magnitude, float x, float y) {
  bool whole = y == trunc(y);
  bool odd = whole & (y * 0.5f != trunc(y * 0.5f));
  float result = odd ? copysign(magnitude, x) : magnitude;
  result = (!whole & (x < 0) & (x > -infinity)) ? not_a_number : result;
  result = ((x == 1) | (y == 0) | ((x == -1) & (fabs(y) == infinity))) ? 1 : result;
  return y == 1 ? x : y == 2 ? x * x : y == 3 ? x * x * x : result;
}

inline float pow(float x, float y) {
  return signed_power(exp2_of_product(fabs(x), y), x, y);
}
inline float powr(float x, float y) {
  return exp2_of_product(x, y);
}

namespace fast {

inline float powr(float x, float y) {
  return __detail::exp2(y * rough_log2(x));
}
inline float pow(float x, float y) {
  return signed_power(powr(fabs(x), y), x, y);
}

} // namespace fast
} // namespace metal::__detail
__INGOT_END_EXACT_ARITHMETIC
