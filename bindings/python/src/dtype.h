#pragma once

#include <ingot/reflection.h>

#include <nanobind/ndarray.h>

#include <string_view>

namespace ingot::python {

/// The type of an array's elements.
struct DType {
  enum class Kind : uint8_t { Other, Bool, Int, UInt, Float, BFloat, Complex, Record, Untyped };

  Kind kind = Kind::Other;
  uint64_t size = 1;

  static DType fromDLPack(nanobind::dlpack::dtype type);
  /// From a format of the buffer protocol. Throws Refusal for what no kernel could read.
  static DType fromFormat(std::string_view format, uint64_t size);

  /// What MSL calls it, or each part of a complex number.
  std::optional<ScalarType> scalar() const;
  /// What NumPy and PyTorch call it.
  std::string name() const;
};

/// The dtype that matches a scalar of MSL.
DType dtypeOf(ScalarType scalar);

} // namespace ingot::python
