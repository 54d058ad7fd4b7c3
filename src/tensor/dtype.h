#pragma once

#include <ingot/dtype.h>
#include <ingot/reflection.h>

namespace ingot::tensor {

inline constexpr size_t dtypeCount = size_t(DType::Complex64) + 1;

/// In the order of promotion.
enum class Kind { Bool, Integer, Floating, Complex };

constexpr Kind kindOf(DType dtype) {
  return dtype == DType::Bool ? Kind::Bool
         : isComplex(dtype)   ? Kind::Complex
         : isFloating(dtype)  ? Kind::Floating
                              : Kind::Integer;
}

constexpr bool isUnsigned(DType dtype) {
  return dtype == DType::UInt8 || dtype == DType::UInt16 || dtype == DType::UInt32 || dtype == DType::UInt64;
}

constexpr ScalarType floatingTypeOf(DType dtype) {
  return dtype == DType::Float16    ? ScalarType::Half
         : dtype == DType::BFloat16 ? ScalarType::BFloat
                                    : ScalarType::Float;
}

/// The type in which arithmetic on `dtype` is done before it is rounded.
constexpr DType arithmeticTypeOf(DType dtype) {
  return isFloating(dtype) ? DType::Float32 : isComplex(dtype) ? DType::Complex64 : dtype;
}

} // namespace ingot::tensor
