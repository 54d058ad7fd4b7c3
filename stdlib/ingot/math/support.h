// What the float functions in this folder share.
//
// They are inlined and then widened to 32 lanes on the CPU, so they use selects instead of branches, and no
// tables. Each polynomial is a minimax fit of relative error, with coefficients rounded to float one at a
// time.
#pragma once

#include "ingot/overloads.h"

// Between these, arithmetic rounds exactly as written, whatever the options.
#define __INGOT_BEGIN_EXACT_ARITHMETIC                                                                       \
  _Pragma("float_control(precise, on, push)") _Pragma("clang fp contract(off)")
#define __INGOT_END_EXACT_ARITHMETIC _Pragma("float_control(pop)")

__INGOT_BEGIN_EXACT_ARITHMETIC
namespace metal::__detail {

// A function with no fast form of its own is the precise one.
namespace fast {
using namespace __detail;
} // namespace fast

constexpr float infinity = __builtin_inff();
constexpr float not_a_number = __builtin_nanf("");
constexpr float smallest_normal = 0x1p-126f;
constexpr float pi = 3.1415927f;
constexpr float ln2 = 0.6931472f;
constexpr float ln2_tail = -1.9046542e-09f;
constexpr float log2_of_e = 1.442695f;
constexpr float log10_of_2 = 0.30103f;

// Adding this rounds a float below 2^22 to an integer, which is then also in the low bits of the sum.
constexpr float rounder = 0x1.8p23f;

inline uint bits(float x) {
  return __builtin_bit_cast(uint, x);
}
inline float from_bits(uint x) {
  return __builtin_bit_cast(float, x);
}
inline float fma(float x, float y, float z) {
  return __builtin_elementwise_fma(x, y, z);
}
inline float fabs(float x) {
  return __builtin_fabsf(x);
}
inline float copysign(float x, float y) {
  return __builtin_copysignf(x, y);
}
inline float sqrt(float x) {
  return __builtin_elementwise_sqrt(x);
}
inline float fmin(float x, float y) {
  return __builtin_fminf(x, y);
}
inline float fmax(float x, float y) {
  return __builtin_fmaxf(x, y);
}

// Unlike fmin and fmax, these keep a NaN, and are one instruction on x86.
inline float at_most(float x, float limit) {
  return x > limit ? limit : x;
}
inline float at_least(float x, float limit) {
  return x < limit ? limit : x;
}

// Negates `x` if the top bit of `sign` is set.
inline float flip_sign(float x, uint sign) {
  return from_bits(bits(x) ^ (sign & 0x80000000));
}

// `exponent` is from -126 to 127.
inline float power_of_two(int exponent) {
  return from_bits(uint(exponent + 127) << 23);
}

// The coefficients start with the constant term.
inline float polynomial(float, float constant_term) {
  return constant_term;
}
template <class... Floats>
float polynomial(float x, float constant_term, float next, Floats... rest) {
  return fma(polynomial(x, next, rest...), x, constant_term);
}

// Within 1 ulp, for normal arguments and results.
inline float reciprocal(float x) {
  return __ingot_has_approximations() ? __ingot_approximate_reciprocal(x) : 1 / x;
}

} // namespace metal::__detail
__INGOT_END_EXACT_ARITHMETIC
