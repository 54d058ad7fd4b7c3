#include <ingot/scalar.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

namespace ingot {
namespace {

struct BFloat {
  explicit BFloat(double value) {
    const auto wide = std::bit_cast<uint32_t>(float(value));
    bits = std::isnan(value) ? 0x7fc0 : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  explicit operator double() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

/// Calls `function` with a zero of the C++ type that corresponds to `type`.
template <typename Function>
auto withType(ScalarType type, const Function& function) {
  switch (type) {
  case ScalarType::Char:
    return function(int8_t{});
  case ScalarType::Bool:
  case ScalarType::UChar:
    return function(uint8_t{});
  case ScalarType::Short:
    return function(int16_t{});
  case ScalarType::UShort:
    return function(uint16_t{});
  case ScalarType::Int:
    return function(int32_t{});
  case ScalarType::UInt:
    return function(uint32_t{});
  case ScalarType::Long:
    return function(int64_t{});
  case ScalarType::ULong:
    return function(uint64_t{});
  case ScalarType::Half:
    return function(_Float16{});
  case ScalarType::BFloat:
    return function(BFloat(0));
  case ScalarType::Float:
    break;
  }
  return function(float{});
}

template <typename To, typename From>
std::optional<To> convert(From value) {
  if constexpr (!std::is_integral_v<To>) {
    const To result = To(double(value));
    return std::isfinite(double(value)) && std::isinf(double(result)) ? std::nullopt : std::optional(result);
  } else if constexpr (std::is_integral_v<From>) {
    return std::in_range<To>(+value) ? std::optional(To(value)) : std::nullopt;
  } else {
    return std::nullopt;
  }
}

} // namespace

uint32_t sizeOf(ScalarType type) {
  return withType(type, [](auto zero) { return sizeof zero; });
}

std::optional<uint64_t> encodeScalar(const ConstantScalar& value, ScalarType type) {
  return withType(type, [&]<typename T>(T) -> std::optional<uint64_t> {
    const std::optional<T> converted = std::visit([](auto number) { return convert<T>(number); }, value);
    if (!converted)
      return std::nullopt;
    uint64_t bits = 0;
    std::memcpy(&bits, &*converted, sizeof(T));
    return type == ScalarType::Bool && bits > 1 ? std::nullopt : std::optional(bits);
  });
}

ConstantScalar decodeScalar(const void* bytes, ScalarType type) {
  return withType(type, [&]<typename T>(T value) -> ConstantScalar {
    std::memcpy(&value, bytes, sizeof value);
    if constexpr (!std::is_integral_v<T>)
      return double(value);
    else if constexpr (std::is_signed_v<T>)
      return int64_t{value};
    else
      return type == ScalarType::Bool ? ConstantScalar(value != 0) : ConstantScalar(uint64_t{value});
  });
}

} // namespace ingot
