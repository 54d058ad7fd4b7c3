#include "tensor/dtype.h"

#include "runtime/refuse.h"

#include <ingot/scalar.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace ingot {
namespace {

using runtime::refuse;

struct Description {
  const char* name;
  const char* metalName;
  size_t size;
};

constexpr std::array<Description, tensor::dtypeCount> descriptions{{
    {"bool", "bool", 1},
    {"int8", "char", 1},
    {"uint8", "uchar", 1},
    {"int16", "short", 2},
    {"uint16", "ushort", 2},
    {"int32", "int", 4},
    {"uint32", "uint", 4},
    {"int64", "long", 8},
    {"uint64", "ulong", 8},
    {"float16", "half", 2},
    {"bfloat16", "bfloat", 2},
    {"float32", "float", 4},
    {"complex32", "half2", 4},
    {"complex64", "float2", 8},
}};

DType componentOf(DType dtype) {
  return dtype == DType::Complex32 ? DType::Float16 : dtype == DType::Complex64 ? DType::Float32 : dtype;
}

/// What is too large for the type becomes infinite.
uint64_t encode(float value, DType dtype) {
  const auto bits = encodeScalar(double{value}, tensor::floatingTypeOf(dtype));
  return bits ? *bits : encode(std::copysign(INFINITY, value), dtype);
}

float decode(uint64_t bits, DType dtype) {
  return float(std::get<double>(decodeScalar(&bits, tensor::floatingTypeOf(dtype))));
}

} // namespace

size_t sizeOf(DType dtype) {
  return descriptions.at(size_t(dtype)).size;
}

const char* nameOf(DType dtype) {
  return descriptions.at(size_t(dtype)).name;
}

const char* metalNameOf(DType dtype) {
  return descriptions.at(size_t(dtype)).metalName;
}

DType dtypeNamed(std::string_view name) {
  for (size_t index = 0; index < descriptions.size(); ++index)
    if (name == descriptions[index].name)
      return DType(index);
  if (name == "float64" || name == "complex128")
    refuse("Metal has no {}: convert the data to {}", name, name == "float64" ? "float32" : "complex64");
  refuse("a tensor cannot hold elements of type '{}'", name);
}

DType promote(DType first, DType second) {
  using tensor::Kind, tensor::kindOf, tensor::isUnsigned;
  const auto [low, high] = std::minmax(first, second);
  if (low == high || kindOf(low) == Kind::Bool ||
      (kindOf(low) == Kind::Integer && kindOf(high) > Kind::Integer))
    return high;
  if (kindOf(high) == Kind::Complex)
    return low == DType::Float16 ? high : DType::Complex64;
  if (kindOf(high) == Kind::Floating)
    return DType::Float32;
  if (!isUnsigned(high) || isUnsigned(low))
    return high;
  if (high == DType::UInt64)
    refuse("no type holds both {} and {}: convert one of them", nameOf(low), nameOf(high));
  return DType(int(high) + 1); // the signed type of twice the width
}

Scalar Scalar::fromBytes(DType dtype, const void* bytes) {
  Scalar scalar;
  scalar.dtype_ = dtype;
  std::memcpy(&scalar.bits_, bytes, sizeOf(dtype));
  return scalar;
}

Scalar::Number Scalar::number() const {
  const unsigned width = sizeOf(dtype_) * 8;
  if (dtype_ == DType::Bool)
    return bits_ != 0;
  if (isComplex(dtype_))
    return std::complex(decode(bits_, componentOf(dtype_)), decode(bits_ >> width / 2, componentOf(dtype_)));
  if (isFloating(dtype_))
    return decode(bits_, dtype_);
  if (tensor::isUnsigned(dtype_))
    return bits_;
  return static_cast<int64_t>(bits_ << (64 - width)) >> (64 - width);
}

std::string Scalar::toString() const {
  const auto print = []<typename T>(T value) {
    if constexpr (std::is_arithmetic_v<T>)
      return fmt::format("{}", value);
    else
      return fmt::format("{}{:+}j", value.real(), value.imag());
  };
  return std::visit(print, number());
}

Scalar Scalar::to(DType dtype) const {
  if (dtype == dtype_)
    return *this;
  const Number source = number();
  const auto value = std::visit([](auto exact) { return std::complex<float>(exact); }, source);
  const unsigned width = sizeOf(dtype) * 8;
  uint64_t bits = 0;
  bool fits = isComplex(dtype) || value.imag() == 0;
  if (dtype == DType::Bool) {
    bits = value != 0.0f;
    fits = true;
  } else if (isComplex(dtype)) {
    bits = encode(value.real(), componentOf(dtype)) | encode(value.imag(), componentOf(dtype)) << width / 2;
  } else if (isFloating(dtype)) {
    bits = encode(value.real(), dtype);
  } else {
    fits = fits && std::abs(value.real()) <= 0x1p64f;
    __int128 integer = fits ? static_cast<__int128>(value.real()) : 0;
    if (const auto* exact = std::get_if<int64_t>(&source))
      integer = *exact;
    if (const auto* exact = std::get_if<uint64_t>(&source))
      integer = *exact;
    const __int128 lowest = tensor::isUnsigned(dtype) ? 0 : -(__int128{1} << (width - 1));
    fits = fits && integer >= lowest && integer < lowest + (__int128{1} << width);
    bits = static_cast<uint64_t>(integer);
  }
  if (!fits)
    refuse("the number {} does not fit in {}", toString(), nameOf(dtype));
  return fromBytes(dtype, &bits);
}

} // namespace ingot
