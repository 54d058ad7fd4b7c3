// The names that the body of an ingot.metal_kernel may use besides the standard library, as it may under MLX.
#include <metal_stdlib>
using namespace metal;

typedef half float16_t;
typedef bfloat bfloat16_t;

#define MLX_MTL_PRAGMA_UNROLL _Pragma("clang loop unroll(full)")

// Metal has no maths for bfloat, so it goes through float.
#define INGOT_UNARY(f)                                                                                       \
  inline bfloat f(bfloat x) { return bfloat(f(float(x))); }
#define INGOT_BINARY(f)                                                                                      \
  inline bfloat f(bfloat x, bfloat y) { return bfloat(f(float(x), float(y))); }
#define INGOT_TERNARY(f)                                                                                     \
  inline bfloat f(bfloat x, bfloat y, bfloat z) { return bfloat(f(float(x), float(y), float(z))); }
#define INGOT_BFLOAT_MATH                                                                                    \
  INGOT_UNARY(abs) INGOT_UNARY(acos) INGOT_UNARY(acosh) INGOT_UNARY(asin) INGOT_UNARY(asinh)                 \
  INGOT_UNARY(atan) INGOT_UNARY(atanh) INGOT_UNARY(ceil) INGOT_UNARY(cos) INGOT_UNARY(cosh)                  \
  INGOT_UNARY(cospi) INGOT_UNARY(exp) INGOT_UNARY(exp10) INGOT_UNARY(exp2) INGOT_UNARY(fabs)                 \
  INGOT_UNARY(floor) INGOT_UNARY(fract) INGOT_UNARY(log) INGOT_UNARY(log10) INGOT_UNARY(log2)                \
  INGOT_UNARY(rint) INGOT_UNARY(round) INGOT_UNARY(rsqrt) INGOT_UNARY(sin) INGOT_UNARY(sinh)                 \
  INGOT_UNARY(sinpi) INGOT_UNARY(sqrt) INGOT_UNARY(tan) INGOT_UNARY(tanh) INGOT_UNARY(tanpi)                 \
  INGOT_UNARY(trunc) INGOT_BINARY(atan2) INGOT_BINARY(fdim) INGOT_BINARY(fmax) INGOT_BINARY(fmin)            \
  INGOT_BINARY(fmod) INGOT_BINARY(max) INGOT_BINARY(min) INGOT_BINARY(pow) INGOT_BINARY(powr)                \
  INGOT_TERNARY(fma) INGOT_TERNARY(max3) INGOT_TERNARY(median3) INGOT_TERNARY(min3)

// Nor does it shuffle these types.
#define INGOT_SHUFFLE(f, T, Bits)                                                                            \
  inline T f(T x, ushort lane) { return as_type<T>(f(as_type<Bits>(x), lane)); }
#define INGOT_SHUFFLES(f)                                                                                    \
  INGOT_SHUFFLE(f, bfloat, ushort) INGOT_SHUFFLE(f, long, uint2) INGOT_SHUFFLE(f, ulong, uint2)              \
  inline bool f(bool x, ushort lane) { return f(uint(x), lane) != 0; }

namespace metal {
INGOT_BFLOAT_MATH
namespace fast {
INGOT_BFLOAT_MATH
}
namespace precise {
INGOT_BFLOAT_MATH
}
INGOT_UNARY(simd_max) INGOT_UNARY(simd_min) INGOT_UNARY(simd_product) INGOT_UNARY(simd_sum)
INGOT_UNARY(simd_prefix_exclusive_product) INGOT_UNARY(simd_prefix_exclusive_sum)
INGOT_UNARY(simd_prefix_inclusive_product) INGOT_UNARY(simd_prefix_inclusive_sum)
INGOT_SHUFFLES(simd_broadcast) INGOT_SHUFFLES(simd_shuffle) INGOT_SHUFFLES(simd_shuffle_down)
INGOT_SHUFFLES(simd_shuffle_up) INGOT_SHUFFLES(simd_shuffle_xor)
} // namespace metal

// Scaling by x / ((1 + x) - 1) undoes the rounding of the sum.
inline float log1p(float x) {
  float sum = 1.0f + x;
  return sum == 1.0f || sum == INFINITY ? x : precise::log(sum) * (x / (sum - 1.0f));
}
INGOT_UNARY(log1p)

#undef INGOT_UNARY
#undef INGOT_BINARY
#undef INGOT_TERNARY
#undef INGOT_BFLOAT_MATH
#undef INGOT_SHUFFLE
#undef INGOT_SHUFFLES

template <typename T>
struct Limits {
  static constexpr constant T finite_max = numeric_limits<T>::max();
  static constexpr constant T finite_min = numeric_limits<T>::lowest();
  static constexpr constant T max = numeric_limits<T>::has_infinity ? numeric_limits<T>::infinity() : finite_max;
  static constexpr constant T min = numeric_limits<T>::has_infinity ? T(-max) : finite_min;
};

template <typename T, typename U>
inline T ceildiv(T dividend, U divisor) {
  return (dividend + divisor - 1) / divisor;
}

/// Where the element with this row-major number lies in a strided array.
template <typename Offset = int64_t>
inline Offset elem_to_loc(conditional_t<true, Offset, void> element, constant const int* shape,
                          constant const int64_t* strides, int dimensions) {
  Offset offset = 0;
  while (dimensions-- > 0) {
    offset += element % shape[dimensions] * Offset(strides[dimensions]);
    element /= shape[dimensions];
  }
  return offset;
}

struct complex64_t {
  float real;
  float imag;

  complex64_t() = default;
  constexpr complex64_t(float real, float imag = 0) : real(real), imag(imag) {}
};

constexpr complex64_t operator-(complex64_t z) {
  return {-z.real, -z.imag};
}
constexpr complex64_t operator+(complex64_t z, complex64_t w) {
  return {z.real + w.real, z.imag + w.imag};
}
constexpr complex64_t operator-(complex64_t z, complex64_t w) {
  return z + -w;
}
constexpr complex64_t operator*(complex64_t z, complex64_t w) {
  return {z.real * w.real - z.imag * w.imag, z.real * w.imag + z.imag * w.real};
}
constexpr complex64_t operator/(complex64_t z, complex64_t w) {
  complex64_t product = z * complex64_t(w.real, -w.imag);
  float norm = w.real * w.real + w.imag * w.imag;
  return {product.real / norm, product.imag / norm};
}
constexpr bool operator==(complex64_t z, complex64_t w) {
  return z.real == w.real && z.imag == w.imag;
}
constexpr bool operator!=(complex64_t z, complex64_t w) {
  return !(z == w);
}
