#include "compiler/frontend/emit/constant_values.h"

#include <ingot/error.h>

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APSInt.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ingot::frontend {
namespace {

using llvm::APFloat;

unsigned bitsOf(ScalarType type) {
  static constexpr unsigned bits[] = {1, 8, 8, 16, 16, 32, 32, 64, 64, 16, 16, 32};
  return bits[static_cast<int>(type)];
}

// Quadruple precision holds every value of each alternative.
APFloat exactValue(const ConstantScalar& scalar) {
  if (const double* real = std::get_if<double>(&scalar)) {
    APFloat value(*real);
    bool isInexact = false;
    value.convert(APFloat::IEEEquad(), APFloat::rmNearestTiesToEven, &isInexact);
    return value;
  }
  APFloat value(APFloat::IEEEquad());
  const uint64_t bits = std::visit([](auto integer) { return static_cast<uint64_t>(integer); }, scalar);
  value.convertFromAPInt(llvm::APInt(64, bits), std::holds_alternative<int64_t>(scalar),
                         APFloat::rmNearestTiesToEven);
  return value;
}

std::optional<uint64_t> convert(const ConstantScalar& scalar, ScalarType type) {
  using enum ScalarType;
  APFloat value = exactValue(scalar);
  bool ignored = false;
  if (type == Half || type == BFloat || type == Float) {
    const auto& format = type == Half     ? APFloat::IEEEhalf()
                         : type == BFloat ? APFloat::BFloat()
                                          : APFloat::IEEEsingle();
    if (value.convert(format, APFloat::rmNearestTiesToEven, &ignored) & APFloat::opOverflow)
      return std::nullopt;
    return value.bitcastToAPInt().getZExtValue();
  }
  llvm::APSInt integer(bitsOf(type), /*isUnsigned=*/!llvm::is_contained({Char, Short, Int, Long}, type));
  if (value.convertToInteger(integer, APFloat::rmTowardZero, &ignored) != APFloat::opOK)
    return std::nullopt;
  return integer.getZExtValue();
}

} // namespace

void checkConstants(const std::vector<FunctionConstantInfo>& declared, const FunctionConstants& values) {
  std::vector<std::string_view> names;
  for (const FunctionConstantInfo& constant : declared) {
    names.push_back(constant.name);
    encodeConstant(constant, values);
  }
  for (const auto& [key, value] : values)
    if (const std::string* name = std::get_if<std::string>(&key); name && !llvm::is_contained(names, *name))
      throw ArgumentError(fmt::format("there is no function constant '{}'; the library has {}", *name,
                                      names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "))));
}

std::optional<std::string> encodeConstant(const FunctionConstantInfo& constant,
                                          const FunctionConstants& values) {
  const auto byName = values.find(constant.name);
  const auto byIndex = values.find(constant.index);
  if (byName != values.end() && byIndex != values.end())
    throw ArgumentError(fmt::format("function constant '{}' is given both by name and by its index {}",
                                    constant.name, constant.index));
  const auto given = byName != values.end() ? byName : byIndex;
  if (given == values.end())
    return std::nullopt;
  const TypeInfo& type = constant.type;
  if (given->second.size() != type.count)
    throw ArgumentError(fmt::format("function constant '{}' has type {}: expected {} values, got {}",
                                    constant.name, type.name, type.count, given->second.size()));

  std::string bytes;
  for (const ConstantScalar& scalar : given->second) {
    const std::optional<uint64_t> bits = convert(scalar, type.scalar);
    if (!bits)
      throw ArgumentError(fmt::format("function constant '{}' has type {}, which cannot hold {}",
                                      constant.name, type.name,
                                      std::visit([](auto value) { return fmt::to_string(value); }, scalar)));
    for (unsigned shift = 0; shift < bitsOf(type.scalar); shift += 8)
      bytes.push_back(static_cast<char>(*bits >> shift));
  }
  bytes.resize(type.size);
  return bytes;
}

} // namespace ingot::frontend
