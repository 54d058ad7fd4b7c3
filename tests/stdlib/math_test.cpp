// The maths functions against long double libm, within the bounds of section 8.4 of the specification.
#include "stdlib/evaluate.h"
#include "support/device_test.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <random>

namespace ingot::test {
namespace {

using Real = long double;
using Operands = std::array<float, 3>;

constexpr Real pi = std::numbers::pi_v<Real>;
constexpr float infinity = INFINITY;

struct Format {
  std::string name;
  int digits, minExponent, maxExponent;

  Real ulp(Real value) const {
    return std::ldexp(1.0L, std::max(std::ilogb(value), minExponent) - digits + 1);
  }
  Real largest() const { return std::ldexp(1.0L, maxExponent + 1) - ulp(std::ldexp(1.0L, maxExponent)); }
  float round(float value) const {
    if (!std::isfinite(value))
      return value;
    const Real rounded = std::rint(value / ulp(value)) * ulp(value);
    return std::fabs(rounded) > largest() ? std::copysign(infinity, value) : static_cast<float>(rounded);
  }
};
const Format singlePrecision{"float", 24, -126, 127};
const Format halfPrecision{"half", 11, -14, 15};

Real sinpi(Real x) {
  const Real folded = std::remainder(x, 2.0L);
  const Real sine = std::sin(pi * (std::fabs(folded) > 0.5L ? std::copysign(1, folded) - folded : folded));
  return sine == 0 ? std::copysign(0.0L, x) : sine;
}
Real cospi(Real x) {
  return std::sin(pi * (0.5L - std::fabs(std::remainder(x, 2.0L))));
}

Real mantissaOf(Real x) {
  int exponent = 0;
  return std::frexp(x, &exponent);
}

struct Function {
  std::string expression;
  Real (*reference)(Real x, Real y, Real z);
  /// For floats. Halves must be within 1 ulp.
  Real ulps;
  /// Where the bound is no constant. Infinity leaves the result open.
  Real (*extraUlps)(Real x, Real y, Real expected) = nullptr;
};

#define REFERENCE(...)                                                                                       \
  []([[maybe_unused]] Real x, [[maybe_unused]] Real y, [[maybe_unused]] Real z) -> Real {                    \
    return __VA_ARGS__;                                                                                      \
  }
#define EXTRA(...)                                                                                           \
  []([[maybe_unused]] Real x, [[maybe_unused]] Real y, [[maybe_unused]] Real expected) -> Real {             \
    return __VA_ARGS__;                                                                                      \
  }

constexpr Real correctlyRounded = 0.5L;

const std::vector<Function> exactFunctions = {
    {"ceil(x)", REFERENCE(std::ceil(x)), 0},
    {"floor(x)", REFERENCE(std::floor(x)), 0},
    {"trunc(x)", REFERENCE(std::trunc(x)), 0},
    {"rint(x)", REFERENCE(std::rint(x)), 0},
    {"round(x)", REFERENCE(std::round(x)), 0},
    {"fabs(x)", REFERENCE(std::fabs(x)), 0},
    {"copysign(x, y)", REFERENCE(std::copysign(x, y)), 0, EXTRA(std::isnan(y) ? infinity : 0)},
    {"fmax(x, y)", REFERENCE(std::fmax(x, y)), 0, EXTRA(x == y ? infinity : 0)},
    {"fmin(x, y)", REFERENCE(std::fmin(x, y)), 0, EXTRA(x == y ? infinity : 0)},
    {"fmod(x, y)", REFERENCE(std::fmod(x, y)), 0},
    {"modf(x, second)", REFERENCE(std::modf(x, &y)), 0},
    {"(modf(x, second), second)", REFERENCE(std::trunc(x)), 0},
    {"frexp(x, exponent)", REFERENCE(mantissaOf(x)), 0},
    {"(frexp(x, exponent), exponent)", REFERENCE(std::isnormal(x) ? std::ilogb(x) + 1 : 0), 0},
    {"ilogb(x)", REFERENCE(std::ilogb(x)), 0, EXTRA(std::isnormal(x) ? 0 : infinity)},
    {"ldexp(x, int(clamp(float(y), -999.0f, 999.0f)))",
     REFERENCE(std::ldexp(x, static_cast<int>(std::fmin(std::fmax(y, -999), 999)))), correctlyRounded},
    {"fdim(x, y)", REFERENCE(std::fdim(x, y)), correctlyRounded},
    {"divide(x, y)", REFERENCE(x / y), correctlyRounded},
    {"sqrt(x)", REFERENCE(std::sqrt(x)), correctlyRounded},
    {"rsqrt(x)", REFERENCE(1 / std::sqrt(x)), correctlyRounded},
    // The CPU rounds a sum of halves to float first.
    {"fma(x, y, z)", REFERENCE(std::fma(x, y, z)), correctlyRounded + 0x1p-13L},
    {"fract(x)", REFERENCE(x - std::floor(x)), correctlyRounded, EXTRA(expected > 0.999L ? 1.5L : 0)},
};

const std::vector<Function> transcendentalFunctions = {
    {"acos(x)", REFERENCE(std::acos(x)), 4},
    {"acosh(x)", REFERENCE(std::acosh(x)), 4},
    {"asin(x)", REFERENCE(std::asin(x)), 4},
    {"asinh(x)", REFERENCE(std::asinh(x)), 4},
    {"atan(x)", REFERENCE(std::atan(x)), 5},
    {"atan2(x, y)", REFERENCE(std::atan2(x, y)), 6},
    {"atanh(x)", REFERENCE(std::atanh(x)), 5},
    {"cos(x)", REFERENCE(std::cos(x)), 4},
    {"cosh(x)", REFERENCE(std::cosh(x)), 4},
    {"cospi(x)", REFERENCE(cospi(x)), 4},
    {"exp(x)", REFERENCE(std::exp(x)), 4},
    {"exp2(x)", REFERENCE(std::exp2(x)), 4},
    {"exp10(x)", REFERENCE(std::pow(10.0L, x)), 4},
    {"log(x)", REFERENCE(std::log(x)), 4},
    {"log2(x)", REFERENCE(std::log2(x)), 4},
    {"log10(x)", REFERENCE(std::log10(x)), 4},
    {"pow(x, y)", REFERENCE(std::pow(x, y)), 16},
    {"powr(x, y)", REFERENCE(std::pow(x, y)), 16, EXTRA(x > 0 && std::isfinite(x * y) ? 0 : infinity)},
    {"sin(x)", REFERENCE(std::sin(x)), 4},
    {"sincos(x, second)", REFERENCE(std::sin(x)), 4},
    {"(sincos(x, second), second)", REFERENCE(std::cos(x)), 4},
    {"sinh(x)", REFERENCE(std::sinh(x)), 4},
    {"sinpi(x)", REFERENCE(sinpi(x)), 4},
    {"tan(x)", REFERENCE(std::tan(x)), 6},
    {"tanh(x)", REFERENCE(std::tanh(x)), 5},
    {"tanpi(x)", REFERENCE(sinpi(x) / cospi(x)), 6},
};

/// An absolute error in ulps of `expected` where `applies`, and `otherwise` elsewhere.
Real absolute(bool applies, Real error, Real expected, Real otherwise = infinity) {
  return applies ? error / singlePrecision.ulp(expected) : otherwise;
}

// Where the specification gives only a formula, the bound is what that formula's parts allow.
const std::vector<Function> fastFunctions = {
    {"divide(x, y)", REFERENCE(x / y), 2.5L, EXTRA(std::fabs(y) <= 0x1p126L ? 0 : infinity)},
    {"sqrt(x)", REFERENCE(std::sqrt(x)), 4.5L},
    {"rsqrt(x)", REFERENCE(1 / std::sqrt(x)), 2},
    {"exp(x)", REFERENCE(std::exp(x)), 3, EXTRA(std::floor(std::fabs(2 * x)))},
    {"exp2(x)", REFERENCE(std::exp2(x)), 3, EXTRA(std::floor(std::fabs(2 * x)))},
    {"exp10(x)", REFERENCE(std::pow(10.0L, x)), 3, EXTRA(std::fabs(7 * x))},
    {"log(x)", REFERENCE(std::log(x)), 0, EXTRA(absolute(x >= 0.5L && x <= 2, 0x1p-21L, expected, 3))},
    {"log2(x)", REFERENCE(std::log2(x)), 0, EXTRA(absolute(x >= 0.5L && x <= 2, 0x1p-22L, expected, 2))},
    {"log10(x)", REFERENCE(std::log10(x)), 3, EXTRA(absolute(x >= 0.5L && x <= 2, 0x1p-23L, expected, 2))},
    {"pow(x, y)", REFERENCE(std::pow(x, y)), 3,
     EXTRA(std::fabs(y) * (3 + 6 * std::fabs(std::log2(std::fabs(x)))))},
    {"sin(x)", REFERENCE(std::sin(x)), 0, EXTRA(absolute(std::fabs(x) <= pi, 0x1p-13L, expected))},
    {"cos(x)", REFERENCE(std::cos(x)), 0, EXTRA(absolute(std::fabs(x) <= pi, 0x1p-13L, expected))},
    {"(sincos(x, second), second)", REFERENCE(std::cos(x)), 0,
     EXTRA(absolute(std::fabs(x) <= pi, 0x1p-13L, expected))},
    {"tan(x)", REFERENCE(std::tan(x)), 0, EXTRA(absolute(std::fabs(x) <= 1, 0x1p-11L, expected))},
    {"tanh(x)", REFERENCE(std::tanh(x)), 0, EXTRA(absolute(true, 0x1p-21L, expected))},
};

/// Every pair of special values, then seeded ones: any bits, three ordinary ranges, and powers near overflow.
std::vector<Operands> operandsOf(const Format& format) {
  std::vector<float> special = {NAN};
  for (const float magnitude : {0.0f,
                                0x1p-149f,
                                0x1p-126f,
                                0x1p-24f,
                                0x1.fffffep-2f,
                                0.5f,
                                1.0f,
                                1.5f,
                                2.0f,
                                2.5f,
                                3.0f,
                                1.5707964f,
                                87.3f,
                                88.7f,
                                89.4f,
                                127.9f,
                                128.0f,
                                0x1.000002p23f,
                                static_cast<float>(format.largest()),
                                infinity})
    special.insert(special.end(), {magnitude, -magnitude});

  std::vector<Operands> operands;
  for (const float x : special) {
    for (const float y : special)
      operands.push_back({x, y, 1});
  }
  std::mt19937 random(1);
  const auto within = [&](float limit) { return std::uniform_real_distribution(-limit, limit)(random); };
  const auto maxExponent = static_cast<float>(format.maxExponent + 1);
  const auto anySize = [&] {
    return std::copysign(std::exp2(within(maxExponent)), within(1)) * (1 + within(0.1f));
  };
  for (int i = 0; i < 2000; ++i) {
    const float base = std::exp2(within(2));
    operands.push_back({anySize(), anySize(), anySize()});
    operands.push_back({base, within(maxExponent) / std::log2(base), 0});
    for (const float limit : {1.1f, 4.0f, maxExponent})
      operands.push_back({within(limit), within(limit), within(limit)});
  }
  for (Operands& triple : operands) {
    for (float& operand : triple)
      operand = format.round(operand);
  }
  return operands;
}

bool isAcceptable(float actual, Real expected, Real ulps, const Format& format) {
  if (!std::isfinite(ulps))
    return true;
  if (std::isnan(expected) || std::isnan(actual))
    return std::isnan(expected) && std::isnan(actual);
  if (std::isinf(expected))
    return actual == expected;
  // The specification lets approximate functions of floats give zero for subnormal results.
  if (actual == 0 && ulps > 1 && std::fabs(expected) < 0x1p-126L + ulps * 0x1p-149L)
    return true;
  const Real overflow = std::ldexp(1.0L, format.maxExponent + 1);
  const Real value =
      std::isinf(actual) ? std::copysign(std::fmax(overflow, std::fabs(expected)), actual) : actual;
  return std::fabs(value - expected) <= ulps * format.ulp(expected);
}

class Math : public DeviceTest {
protected:
  enum class Mode { Precise, Fast };

  void expectAccurate(const std::vector<Function>& functions, const Format& format, Mode mode) {
    std::vector<Operands> operands = operandsOf(format);
    const bool isSingle = &format == &singlePrecision;
    if (mode == Mode::Fast) {
      std::erase_if(operands, [](const Operands& x) { return !std::isnormal(x[0]) || !std::isnormal(x[1]); });
    }
    Expressions expressions{"float", format.name,       "float", {}, "T second; int exponent;",
                            "true",  mode == Mode::Fast};
    for (const Function& function : functions)
      expressions.values.push_back(function.expression);
    const auto results = evaluate<float>(device, expressions, operands);

    for (size_t row = 0; row < functions.size(); ++row) {
      const Function& function = functions[row];
      for (size_t i = 0; i < operands.size(); ++i) {
        const auto [x, y, z] = operands[i];
        const float actual = results[row][i];
        const Real expected = function.reference(x, y, z);
        const Real ulps = (isSingle ? function.ulps : std::min(function.ulps, 1.0L)) +
                          (function.extraUlps ? function.extraUlps(x, y, expected) : 0);
        const bool losesSign = mode == Mode::Precise && std::isfinite(ulps) && expected == 0 &&
                               std::signbit(actual) != std::signbit(expected);
        if (losesSign || !isAcceptable(actual, expected, ulps, format)) {
          ADD_FAILURE() << fmt::format("{} is {} for x = {}, y = {}, z = {}; expected {} within {} ulp",
                                       function.expression, actual, x, y, z, expected, ulps);
          break;
        }
      }
    }
  }
};
INGOT_ON_EVERY_DEVICE(Math);

TEST_P(Math, ExactFunctionsOfFloatsAreExact) {
  expectAccurate(exactFunctions, singlePrecision, Mode::Precise);
}

TEST_P(Math, ExactFunctionsOfHalvesAreExact) {
  expectAccurate(exactFunctions, halfPrecision, Mode::Precise);
}

TEST_P(Math, PreciseFunctionsOfFloatsAreWithinTheirBounds) {
  expectAccurate(transcendentalFunctions, singlePrecision, Mode::Precise);
}

TEST_P(Math, FunctionsOfHalvesAreWithinOneUlpEvenUnderFastMath) {
  expectAccurate(transcendentalFunctions, halfPrecision, Mode::Fast);
}

TEST_P(Math, FastFunctionsAreWithinTheirBounds) {
  expectAccurate(fastFunctions, singlePrecision, Mode::Fast);
}

TEST_P(Math, ThePreciseNamespaceIgnoresFastMath) {
  expectAccurate({{"precise::exp(x)", REFERENCE(std::exp(x)), 4},
                  {"precise::sin(x)", REFERENCE(std::sin(x)), 4},
                  {"precise::pow(x, y)", REFERENCE(std::pow(x, y)), 16},
                  {"precise::divide(x, y)", REFERENCE(x / y), correctlyRounded},
                  {"precise::rsqrt(x)", REFERENCE(1 / std::sqrt(x)), correctlyRounded}},
                 singlePrecision, Mode::Fast);
}

TEST_P(Math, FastFunctionsSaturateAsSoftmaxAndActivationsNeed) {
  expectValues(device, "float4 large = float4(-INFINITY, -200, 200, INFINITY) * v;",
               {{"fast::exp(large)", {0, 0, infinity, infinity}},
                {"fast::exp2(large)", {0, 0, infinity, infinity}},
                {"fast::tanh(large)", {-1, -1, 1, 1}},
                {"fast::log(v.x - 1)", {-infinity}},
                {"fast::sqrt(v.x - 1)", {0}},
                {"fast::pow(-v, 5)", {-1, -32, -243, -1024}, 1e-3}});
}

TEST_P(Math, FamiliarValuesAreExact) {
  expectValues(device, "float zero = v.x - 1;",
               {{"float3(exp(zero), cos(zero), cosh(zero))", {1, 1, 1}},
                {"exp2(v)", {2, 4, 8, 16}},
                {"log2(v.xyw)", {0, 1, 2}},
                {"log10(float4(1e3, 1e5, 1e6, 1e7) * v.x)", {3, 5, 6, 7}},
                {"pow(v * 3, 2)", {9, 36, 81, 144}},
                {"tanh(v.w * 5)", {1}}});
}

TEST_P(Math, NextafterStepsOneValue) {
  expectValues(device, "",
               {{"nextafter(v.x, v.y)", {1 + 0x1p-23}},
                {"nextafter(-v.x, v.y)", {-1 + 0x1p-24}},
                {"nextafter(v.x - 1, -v.y)", {-0x1p-149}},
                {"nextafter(v.x * INFINITY, 0.0f)", {0x1.fffffep127}},
                {"nextafter(half3(v.xyz), 2)", {1 + 0x1p-10, 2, 3 - 0x1p-9}},
                {"nextafter(v.x, NAN)", {NAN}}});
}

TEST_P(Math, CommonAndRelationalFunctionsFollowTheirDefinitions) {
  expectValues(device, "float4 odd = float4(NAN, -INFINITY, -0.0f, 1e-6f) * v;",
               {{"clamp(v, 2, 3)", {2, 2, 3, 3}},
                {"saturate(odd).xyz", {0, 0, 0}},
                {"mix(v, 2 * v, 0.25f)", {1.25, 2.5, 3.75, 5}},
                {"sign(odd)", {0, -1, 0, 1}},
                {"step(2, v)", {0, 1, 1, 1}},
                {"smoothstep(1.5f, 3.5f, v)", {0, 0.15625, 0.84375, 1}},
                {"median3(v, v.wzyx, 2.5f)", {2.5, 2.5, 2.5, 2.5}},
                {"float2(min3(v.z, v.x, v.y), max3(v.x, v.z, v.y))", {1, 3}},
                {"fract(-1e-20f * v.x) < 1 && fract(-1e-5h * half(v.x)) < 1", {1}},
                {"isnan(odd)", {1, 0, 0, 0}},
                {"isinf(odd)", {0, 1, 0, 0}},
                {"isfinite(odd)", {0, 0, 1, 1}},
                {"isnormal(odd)", {0, 0, 0, 1}},
                {"isnormal(half4(odd))", {0, 0, 0, 0}},
                {"isnan(bfloat4(odd))", {1, 0, 0, 0}},
                {"signbit(odd.yzw)", {1, 1, 0}},
                {"isunordered(odd, v)", {1, 0, 0, 0}},
                {"isordered(v, odd)", {0, 1, 1, 1}},
                {"bool4(all(v > 0), all(v > 1), any(v.xyz > 3), any(v > 3))", {1, 0, 0, 1}},
                {"select(v, -v, v > 2)", {1, 2, -3, -4}},
                {"select(0, int4(v), v.x > 0)", {1, 2, 3, 4}}});
}

TEST_P(Math, FunctionsWithASecondResultTakeVectors) {
  expectValues(device, "int4 exponents; half4 whole;",
               {{"frexp(v, exponents)", {0.5, 0.5, 0.75, 0.5}},
                {"exponents", {1, 2, 2, 3}},
                {"ldexp(v, exponents)", {2, 8, 12, 32}},
                {"modf(half4(v) / 2, whole)", {0.5, 0, 0.5, 0}},
                {"whole", {0, 1, 1, 2}}});
}

} // namespace
} // namespace ingot::test
