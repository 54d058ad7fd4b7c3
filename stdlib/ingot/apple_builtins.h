// Built-ins of Apple's compiler that shipped kernels call directly, to add overloads of their own.
#pragma once

#include <metal_simdgroup>

#define __METAL_PRECISE_MATH__ false
#define __METAL_FAST_MATH__ true
#define __METAL_MAYBE_FAST_MATH__ __ingot_fast_math()

#define __INGOT_VARIANT(name, is_fast, ...)                                                                  \
  ((is_fast) ? ::metal::fast::name(__VA_ARGS__) : ::metal::precise::name(__VA_ARGS__))

#define __metal_acos(x, is_fast) __INGOT_VARIANT(acos, is_fast, x)
#define __metal_acosh(x, is_fast) __INGOT_VARIANT(acosh, is_fast, x)
#define __metal_asin(x, is_fast) __INGOT_VARIANT(asin, is_fast, x)
#define __metal_asinh(x, is_fast) __INGOT_VARIANT(asinh, is_fast, x)
#define __metal_atan(x, is_fast) __INGOT_VARIANT(atan, is_fast, x)
#define __metal_atanh(x, is_fast) __INGOT_VARIANT(atanh, is_fast, x)
#define __metal_ceil(x, is_fast) __INGOT_VARIANT(ceil, is_fast, x)
#define __metal_cos(x, is_fast) __INGOT_VARIANT(cos, is_fast, x)
#define __metal_cosh(x, is_fast) __INGOT_VARIANT(cosh, is_fast, x)
#define __metal_cospi(x, is_fast) __INGOT_VARIANT(cospi, is_fast, x)
#define __metal_exp(x, is_fast) __INGOT_VARIANT(exp, is_fast, x)
#define __metal_exp10(x, is_fast) __INGOT_VARIANT(exp10, is_fast, x)
#define __metal_exp2(x, is_fast) __INGOT_VARIANT(exp2, is_fast, x)
#define __metal_fabs(x, is_fast) __INGOT_VARIANT(fabs, is_fast, x)
#define __metal_floor(x, is_fast) __INGOT_VARIANT(floor, is_fast, x)
#define __metal_log(x, is_fast) __INGOT_VARIANT(log, is_fast, x)
#define __metal_log10(x, is_fast) __INGOT_VARIANT(log10, is_fast, x)
#define __metal_log2(x, is_fast) __INGOT_VARIANT(log2, is_fast, x)
#define __metal_rint(x, is_fast) __INGOT_VARIANT(rint, is_fast, x)
#define __metal_round(x, is_fast) __INGOT_VARIANT(round, is_fast, x)
#define __metal_rsqrt(x, is_fast) __INGOT_VARIANT(rsqrt, is_fast, x)
#define __metal_sin(x, is_fast) __INGOT_VARIANT(sin, is_fast, x)
#define __metal_sinh(x, is_fast) __INGOT_VARIANT(sinh, is_fast, x)
#define __metal_sinpi(x, is_fast) __INGOT_VARIANT(sinpi, is_fast, x)
#define __metal_sqrt(x, is_fast) __INGOT_VARIANT(sqrt, is_fast, x)
#define __metal_tan(x, is_fast) __INGOT_VARIANT(tan, is_fast, x)
#define __metal_tanh(x, is_fast) __INGOT_VARIANT(tanh, is_fast, x)
#define __metal_tanpi(x, is_fast) __INGOT_VARIANT(tanpi, is_fast, x)
#define __metal_trunc(x, is_fast) __INGOT_VARIANT(trunc, is_fast, x)
#define __metal_fract(x, is_fast) __INGOT_VARIANT(fract, is_fast, x)
#define __metal_atan2(x, y, is_fast) __INGOT_VARIANT(atan2, is_fast, x, y)
#define __metal_divide(x, y, is_fast) __INGOT_VARIANT(divide, is_fast, x, y)
#define __metal_fmax(x, y, is_fast) __INGOT_VARIANT(fmax, is_fast, x, y)
#define __metal_fmin(x, y, is_fast) __INGOT_VARIANT(fmin, is_fast, x, y)
#define __metal_fmod(x, y, is_fast) __INGOT_VARIANT(fmod, is_fast, x, y)
#define __metal_pow(x, y, is_fast) __INGOT_VARIANT(pow, is_fast, x, y)
#define __metal_powr(x, y, is_fast) __INGOT_VARIANT(powr, is_fast, x, y)
#define __metal_ldexp(x, y, is_fast) __INGOT_VARIANT(ldexp, is_fast, x, y)
#define __metal_fmax3(x, y, z, is_fast) __INGOT_VARIANT(fmax3, is_fast, x, y, z)
#define __metal_fmedian3(x, y, z, is_fast) __INGOT_VARIANT(fmedian3, is_fast, x, y, z)
#define __metal_fmin3(x, y, z, is_fast) __INGOT_VARIANT(fmin3, is_fast, x, y, z)
#define __metal_fma ::metal::fma
#define __metal_nextafter ::metal::nextafter
#define __metal_frexp(x, exponent) ::metal::frexp(x, *(exponent))

#define __metal_get_simdgroup_size(zero) decltype(zero)(32)
#define __metal_get_thread_index_in_simdgroup(zero) decltype(zero)(__ingot_thread_index() % 32)
#define __metal_simd_and ::metal::simd_and
#define __metal_simd_broadcast ::metal::simd_broadcast
#define __metal_simd_max ::metal::simd_max
#define __metal_simd_min ::metal::simd_min
#define __metal_simd_or ::metal::simd_or
#define __metal_simd_prefix_exclusive_product ::metal::simd_prefix_exclusive_product
#define __metal_simd_prefix_exclusive_sum ::metal::simd_prefix_exclusive_sum
#define __metal_simd_prefix_inclusive_product ::metal::simd_prefix_inclusive_product
#define __metal_simd_prefix_inclusive_sum ::metal::simd_prefix_inclusive_sum
#define __metal_simd_product ::metal::simd_product
#define __metal_simd_shuffle ::metal::simd_shuffle
#define __metal_simd_shuffle_and_fill_down ::metal::simd_shuffle_and_fill_down
#define __metal_simd_shuffle_and_fill_up ::metal::simd_shuffle_and_fill_up
#define __metal_simd_shuffle_down ::metal::simd_shuffle_down
#define __metal_simd_shuffle_rotate_down ::metal::simd_shuffle_rotate_down
#define __metal_simd_shuffle_rotate_up ::metal::simd_shuffle_rotate_up
#define __metal_simd_shuffle_up ::metal::simd_shuffle_up
#define __metal_simd_shuffle_xor ::metal::simd_shuffle_xor
#define __metal_simd_sum ::metal::simd_sum
#define __metal_simd_xor(value) ::__ingot::__simd_xor_bits(value)

namespace __ingot {
// Unlike simd_xor, the built-in also takes a float.
template <class T>
T __simd_xor_bits(T value) {
  if constexpr (__is_same(T, float))
    return as_type<float>(metal::simd_xor(as_type<uint>(value)));
  else
    return metal::simd_xor(value);
}
} // namespace __ingot
