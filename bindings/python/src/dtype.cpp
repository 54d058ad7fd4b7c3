#include "dtype.h"

#include "errors.h"

#include <array>

namespace ingot::python {
namespace {

using enum DType::Kind;

/// In the order of ScalarType.
constexpr std::array<DType, 12> scalarTypes = {{{Bool, 1},
                                                {Int, 1},
                                                {UInt, 1},
                                                {Int, 2},
                                                {UInt, 2},
                                                {Int, 4},
                                                {UInt, 4},
                                                {Int, 8},
                                                {UInt, 8},
                                                {Float, 2},
                                                {BFloat, 2},
                                                {Float, 4}}};

} // namespace

DType DType::fromDLPack(nb::dlpack::dtype type) {
  constexpr std::array kinds = {Int, UInt, Float, Other, BFloat, Complex, Bool};
  return {type.code < kinds.size() && type.lanes == 1 ? kinds[type.code] : Other,
          (uint64_t(type.bits) * type.lanes + 7) / 8};
}

DType DType::fromFormat(std::string_view format, uint64_t size) {
  if (format.starts_with("T{")) {
    bool isName = false;
    for (char letter : format)
      if (isName ^= letter == ':'; !isName && (letter == '>' || letter == 'O'))
        fromFormat({&letter, 1}, size);
    return {Record, size};
  }
  if (format == "bfloat16")
    return {BFloat, size};
  switch (format.empty() ? 'B' : format.front()) {
  case '@':
  case '=':
  case '<':
    return fromFormat(format.substr(1), size);
  case '>':
  case '!':
    throw Refusal("is big-endian; convert it with .astype(x.dtype.newbyteorder())");
  case 'O':
    throw Refusal("holds Python objects, not numbers; convert it with .astype()");
  case '?':
    return {Bool, size};
  case 'b':
  case 'h':
  case 'i':
  case 'l':
  case 'q':
    return {Int, size};
  case 'B':
  case 'H':
  case 'I':
  case 'L':
  case 'Q':
    return {UInt, size};
  case 'e':
  case 'f':
  case 'd':
  case 'g':
    return {Float, size};
  case 'Z':
    return {Complex, size};
  default:
    return {Other, size};
  }
}

std::optional<ScalarType> DType::scalar() const {
  DType part = kind == Complex ? DType{Float, size / 2} : *this;
  for (size_t i = scalarTypes.size(); i-- > 0;)
    if (scalarTypes[i].kind == part.kind && scalarTypes[i].size == part.size)
      return ScalarType(i);
  return std::nullopt;
}

std::string DType::name() const {
  constexpr std::array prefixes = {"void",   "bool",    "int",    "uint", "float",
                                   "bfloat", "complex", "record", "void"};
  return prefixes[size_t(kind)] + (kind == Bool ? "" : std::to_string(8 * size));
}

DType dtypeOf(ScalarType scalar) {
  return scalarTypes[size_t(scalar)];
}

} // namespace ingot::python
