#pragma once

#include <ingot/export.h>

#include <complex>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

namespace ingot {

/// The type of a tensor's elements. Complex32 is a pair of halves, and Complex64 a pair of floats.
enum class DType : uint8_t {
  Bool,
  Int8,
  UInt8,
  Int16,
  UInt16,
  Int32,
  UInt32,
  Int64,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Complex32,
  Complex64,
};

INGOT_API size_t sizeOf(DType dtype);
/// As NumPy and PyTorch spell it, such as "float16".
INGOT_API const char* nameOf(DType dtype);
/// As MSL spells it, such as "half". A complex number is a vector of two.
INGOT_API const char* metalNameOf(DType dtype);
/// The inverse of nameOf(). It refuses "float64", which Metal lacks.
INGOT_API DType dtypeNamed(std::string_view name);
/// The type in which two others meet, by PyTorch's rules.
INGOT_API DType promote(DType first, DType second);

constexpr bool isFloating(DType dtype) {
  return dtype >= DType::Float16 && dtype <= DType::Float32;
}
constexpr bool isComplex(DType dtype) {
  return dtype >= DType::Complex32;
}

template <typename T>
constexpr DType dtypeOf() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::Bool;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr DType whenSigned = sizeof(T) == 1   ? DType::Int8
                                 : sizeof(T) == 2 ? DType::Int16
                                 : sizeof(T) == 4 ? DType::Int32
                                                  : DType::Int64;
    return DType(int(whenSigned) + std::is_unsigned_v<T>);
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return DType::Complex64;
  } else {
    static_assert(std::is_same_v<T, float>, "a tensor cannot hold this type; for double, use float");
    return DType::Float32;
  }
}

/// One number with its type, stored as a kernel reads it.
class INGOT_API Scalar {
public:
  using Number = std::variant<bool, int64_t, uint64_t, float, std::complex<float>>;

  /// A double is narrowed to a float.
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  Scalar(T value) {
    const std::conditional_t<std::is_floating_point_v<T>, float, T> narrowed = value;
    *this = fromBytes(dtypeOf<std::remove_const_t<decltype(narrowed)>>(), &narrowed);
  }
  template <typename T>
  Scalar(std::complex<T> value) {
    const std::complex<float> narrowed(value);
    *this = fromBytes(DType::Complex64, &narrowed);
  }
  static Scalar fromBytes(DType dtype, const void* bytes);

  DType dtype() const { return dtype_; }
  /// sizeOf(dtype()) bytes.
  const void* data() const { return &bits_; }
  Number number() const;
  std::string toString() const;

  /// Rounds to a floating-point type and truncates to an integer. Refuses an integer that does not fit, and
  /// the loss of an imaginary part.
  Scalar to(DType dtype) const;

private:
  Scalar() = default;

  DType dtype_ = DType::Bool;
  uint64_t bits_ = 0;
};

} // namespace ingot
