#include "tensor/operations.h"

#include "runtime/refuse.h"
#include "tensor/dtype.h"

namespace ingot {
namespace tensor {
namespace {

enum class Result {
  Same,
  /// Integers become floats first.
  Floating,
  /// A complex number gives a real one.
  Real,
  Bool,
};

struct Definition {
  const char* name;
  size_t arity;
  Result result;
  /// For each Kind of operand; null where there is none. See kernels/operations.h.
  std::array<const char*, 4> patterns;
};

constexpr Definition realOnly(const char* name, size_t arity, Result result, const char* pattern) {
  return {name, arity, result, {pattern, pattern, pattern}};
}
constexpr Definition function(const char* name, const char* real, const char* complex = nullptr) {
  return {name, 1, Result::Floating, {nullptr, nullptr, real, complex}};
}
constexpr Definition bitwise(const char* name, const char* pattern) {
  return {name, 2, Result::Same, {pattern, pattern}};
}

// In the order of Operation.
constexpr std::array<Definition, size_t(Operation::Select) + 1> definitions{{
    {"negate", 1, Result::Same, {nullptr, "wrappingSubtract(decltype({0})(0), {0})", "-{0}", "-{0}"}},
    {"abs", 1, Result::Real, {"{}", "integerAbs({})", "abs({})", "complexAbs({})"}},
    {"sign", 1, Result::Same, {"{}", "int({0} > 0) - int({0} < 0)", "int({0} > 0) - int({0} < 0)"}},
    {"relu", 1, Result::Same, {nullptr, "{0} < 0 ? 0 : {0}", "{0} < 0 ? 0 : {0}"}},
    {"floor", 1, Result::Same, {nullptr, "{}", "floor({})"}},
    {"ceil", 1, Result::Same, {nullptr, "{}", "ceil({})"}},
    {"round", 1, Result::Same, {nullptr, "{}", "rint({})"}},
    {"not", 1, Result::Same, {"!{}", "~{}"}},
    {"real", 1, Result::Real, {"{}", "{}", "{}", "{}.x"}},
    {"imaginary", 1, Result::Real, {nullptr, nullptr, nullptr, "{}.y"}},
    {"conjugate", 1, Result::Same, {"{}", "{}", "{}", "float2({0}.x, -{0}.y)"}},
    {"is_nan", 1, Result::Bool, {"false", "false", "isnan({})", "any(isnan({}))"}},
    function("exp", "exp({})", "exp({0}.x) * float2(cos({0}.y), sin({0}.y))"),
    function("log", "log({})", "float2(log(complexAbs({0})), atan2({0}.y, {0}.x))"),
    function("sqrt", "sqrt({})"),
    function("rsqrt", "rsqrt({})"),
    function("sin", "sin({})"),
    function("cos", "cos({})"),
    function("tanh", "tanh({})"),
    function("sigmoid", "1 / (1 + exp(-{}))"),
    {"add", 2, Result::Same, {"{} || {}", "wrappingAdd({}, {})", "{} + {}", "{} + {}"}},
    {"subtract", 2, Result::Same, {nullptr, "wrappingSubtract({}, {})", "{} - {}", "{} - {}"}},
    {"multiply",
     2,
     Result::Same,
     {"{} && {}", "wrappingMultiply({}, {})", "{} * {}", "complexMultiply({}, {})"}},
    {"divide", 2, Result::Floating, {nullptr, nullptr, "{} / {}", "complexDivide({}, {})"}},
    {"floor_divide", 2, Result::Same, {nullptr, "floorDivide({}, {})", "floorDivide({}, {})"}},
    {"remainder", 2, Result::Same, {nullptr, "floorRemainder({}, {})", "floorRemainder({}, {})"}},
    {"power", 2, Result::Same, {nullptr, "integerPower({}, {})", "power({}, {})"}},
    realOnly("minimum", 2, Result::Same, "minimum({}, {})"),
    realOnly("maximum", 2, Result::Same, "maximum({}, {})"),
    bitwise("and", "{} & {}"),
    bitwise("or", "{} | {}"),
    bitwise("xor", "{} ^ {}"),
    {"equal", 2, Result::Bool, {"{} == {}", "{} == {}", "{} == {}", "all({} == {})"}},
    {"not_equal", 2, Result::Bool, {"{} != {}", "{} != {}", "{} != {}", "any({} != {})"}},
    realOnly("less", 2, Result::Bool, "{} < {}"),
    realOnly("less_equal", 2, Result::Bool, "{} <= {}"),
    realOnly("greater", 2, Result::Bool, "{} > {}"),
    realOnly("greater_equal", 2, Result::Bool, "{} >= {}"),
    {"select", 3, Result::Same, {"{} ? {} : {}", "{} ? {} : {}", "{} ? {} : {}", "{} ? {} : {}"}},
}};

} // namespace

DType commonType(std::span<const OperandType> operands) {
  std::optional<DType> strong;
  DType weak = DType::Bool;
  for (const auto& [dtype, isWeak] : operands) {
    if (isWeak)
      weak = promote(weak, dtype);
    else
      strong = promote(strong.value_or(dtype), dtype);
  }
  if (!strong)
    return weak;
  if (kindOf(weak) <= kindOf(*strong))
    return *strong;
  return strong == DType::Float16 ? DType::Complex32 : promote(*strong, weak);
}

Signature signatureOf(Operation operation, std::span<const OperandType> operands) {
  const Definition& definition = definitions.at(size_t(operation));
  if (operands.size() != definition.arity)
    runtime::refuse("{}: expected {} operands, but got {}", definition.name, definition.arity,
                    operands.size());
  const bool hasCondition = operation == Operation::Select;
  DType common = commonType(operands.subspan(hasCondition));
  if (definition.result == Result::Floating && kindOf(common) < Kind::Floating)
    common = DType::Float32;

  Signature signature{std::vector(operands.size(), common), common,
                      definition.patterns[size_t(kindOf(common))]};
  if (!signature.pattern)
    runtime::refuse("{}: not defined for {}", definition.name, nameOf(common));
  if (hasCondition)
    signature.operands[0] = DType::Bool;
  // A factor may be too large or too small for a half where the product is not.
  if (operation == Operation::Multiply || operation == Operation::Divide)
    for (size_t index = 0; index < operands.size(); ++index)
      if (operands[index].isWeak)
        signature.operands[index] = arithmeticTypeOf(common);
  if (definition.result == Result::Bool)
    signature.result = DType::Bool;
  if (definition.result == Result::Real && isComplex(common))
    signature.result = common == DType::Complex32 ? DType::Float16 : DType::Float32;
  return signature;
}

std::string conversionPattern(DType from, DType to) {
  const std::string wide = fmt::format("{}({{0}})", metalNameOf(arithmeticTypeOf(from)));
  if (to == DType::Bool)
    return isComplex(from) ? "any(" + wide + " != 0)" : wide + " != 0";
  if (isComplex(to))
    return isComplex(from) ? wide : "float2(float(" + wide + "), 0)";
  return fmt::format("{}({}{})", metalNameOf(arithmeticTypeOf(to)), wide, isComplex(from) ? ".x" : "");
}

} // namespace tensor

const char* nameOf(Operation operation) {
  return tensor::definitions.at(size_t(operation)).name;
}

} // namespace ingot
