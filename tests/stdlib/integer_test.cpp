// The integer functions against their definitions, worked out in 128 bits.
#include "stdlib/evaluate.h"
#include "support/device_test.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace ingot::test {
namespace {

using Wide = __int128;
using UnsignedWide = unsigned __int128;

struct IntegerType {
  std::string name;
  int width;
  bool isSigned;

  Wide smallest() const { return isSigned ? -(Wide(1) << (width - 1)) : 0; }
  Wide largest() const { return (Wide(1) << (width - isSigned)) - 1; }
  Wide saturate(Wide value) const { return std::clamp(value, smallest(), largest()); }
  Wide bits(Wide value) const { return value & ((Wide(1) << width) - 1); }
  Wide wrap(Wide value) const { return bits(value - smallest()) + smallest(); }

  Wide highProduct(Wide x, Wide y) const {
    return isSigned ? x * y >> width : static_cast<Wide>(UnsignedWide(x) * UnsignedWide(y) >> width);
  }
  /// The integer whose bit `i` is `bit(i)`.
  template <typename Bit>
  Wide fromBits(Bit bit) const {
    Wide value = 0;
    for (int i = 0; i < width; ++i)
      value |= Wide(bit(i) & 1) << i;
    return value;
  }
};

struct Operands {
  Wide x, y, z;
  int offset, count;
};

struct Function {
  std::string expression;
  Wide (*reference)(const IntegerType& type, const Operands& a);
};

#define REFERENCE(...)                                                                                       \
  []([[maybe_unused]] const IntegerType& type, const Operands& a) -> Wide { return __VA_ARGS__; }

int countOnes(Wide bits) {
  return std::popcount(static_cast<uint64_t>(bits));
}

const std::vector<Function> functions = {
    {"abs(x)", REFERENCE(std::max(a.x, -a.x))},
    {"absdiff(x, y)", REFERENCE(std::max(a.x - a.y, a.y - a.x))},
    {"addsat(x, y)", REFERENCE(type.saturate(a.x + a.y))},
    {"subsat(x, y)", REFERENCE(type.saturate(a.x - a.y))},
    {"hadd(x, y)", REFERENCE((a.x + a.y) >> 1)},
    {"rhadd(x, y)", REFERENCE((a.x + a.y + 1) >> 1)},
    {"min3(x, y, z)", REFERENCE(std::min({a.x, a.y, a.z}))},
    {"max3(x, y, z)", REFERENCE(std::max({a.x, a.y, a.z}))},
    {"median3(x, y, z)", REFERENCE(a.x + a.y + a.z - std::min({a.x, a.y, a.z}) - std::max({a.x, a.y, a.z}))},
    {"mulhi(x, y)", REFERENCE(type.highProduct(a.x, a.y))},
    {"madhi(x, y, z)", REFERENCE(type.highProduct(a.x, a.y) + a.z)},
    {"madsat(x, y, z)",
     REFERENCE(!type.isSigned && type.highProduct(a.x, a.y) ? type.largest()
                                                            : type.saturate(a.x * a.y + a.z))},
    {"popcount(x)", REFERENCE(countOnes(type.bits(a.x)))},
    {"clz(x)", REFERENCE(type.width - std::bit_width(static_cast<uint64_t>(type.bits(a.x))))},
    {"ctz(x)", REFERENCE(countOnes(type.bits(~a.x & (a.x - 1))))},
    {"reverse_bits(x)", REFERENCE(type.fromBits([&](int i) { return a.x >> (type.width - 1 - i); }))},
    {"rotate(x, y)", REFERENCE(type.fromBits([&](int i) { return a.x >> ((i - a.y) & (type.width - 1)); }))},
    {"extract_bits(x, offset, count)", REFERENCE(type.fromBits([&](int i) {
       return i < a.count                ? a.x >> (a.offset + i)
              : type.isSigned && a.count ? a.x >> (a.offset + a.count - 1)
                                         : 0;
     }))},
    {"insert_bits(x, y, offset, count)", REFERENCE(type.fromBits([&](int i) {
       return i >= a.offset && i < a.offset + a.count ? a.y >> (i - a.offset) : a.x >> i;
     }))},
    {"(vec<T, 2>(x) << y).y", REFERENCE(type.bits(a.x) << (a.y & (type.width - 1)))},
    {"(vec<T, 2>(x) >> y).y", REFERENCE(a.x >> (a.y & (type.width - 1)))},
    {"addsat(vec<T, 3>(z, y, x), y).z", REFERENCE(type.saturate(a.x + a.y))},
};

/// Every triple of edge values, then seeded ones of all sizes.
std::vector<std::array<uint64_t, 3>> operandsOf(const IntegerType& type) {
  const std::vector<Wide> edges = {0, 1, 2, -1, type.smallest(), type.largest(), type.largest() / 2};
  std::vector<std::array<uint64_t, 3>> operands;
  for (const uint64_t x : edges) {
    for (const uint64_t y : edges) {
      for (const uint64_t z : edges)
        operands.push_back({x, y, z});
    }
  }
  std::mt19937_64 random(1);
  const auto any = [&]() -> uint64_t { return static_cast<int64_t>(random()) >> random() % 64; };
  for (int i = 0; i < 1000; ++i)
    operands.push_back({any(), any(), any()});
  return operands;
}

INGOT_DEVICE_SUITE(Integers);

TEST_P(Integers, FunctionsFollowTheirDefinitionsAtEveryWidth) {
  for (const IntegerType& type : {IntegerType{"char", 8, true},
                                  {"uchar", 8, false},
                                  {"short", 16, true},
                                  {"ushort", 16, false},
                                  {"int", 32, true},
                                  {"uint", 32, false},
                                  {"long", 64, true},
                                  {"ulong", 64, false}}) {
    Expressions expressions{"ulong",
                            type.name,
                            "ulong",
                            {},
                            "uint offset = uchar(z) % (8 * sizeof(T)), count = min(uint(uchar(y) % 128), "
                            "uint(8 * sizeof(T)) - offset);"};
    for (const Function& function : functions)
      expressions.values.push_back(function.expression);
    const auto operands = operandsOf(type);
    const auto results = evaluate<uint64_t>(device, expressions, operands);

    for (size_t row = 0; row < functions.size(); ++row) {
      for (size_t i = 0; i < operands.size(); ++i) {
        const auto [x, y, z] = operands[i];
        const int offset = static_cast<int>(z % type.width);
        const Operands a{type.wrap(x), type.wrap(y), type.wrap(z), offset,
                         std::min(static_cast<int>(y % 128), type.width - offset)};
        const Wide actual = type.wrap(results[row][i]),
                   expected = type.wrap(functions[row].reference(type, a));
        if (actual != expected) {
          ADD_FAILURE() << fmt::format("{} is {} for {} x = {}, y = {}, z = {}; expected {}",
                                       functions[row].expression, actual, type.name, a.x, a.y, a.z, expected);
          break;
        }
      }
    }
  }
}

TEST_P(Integers, Mul24MultipliesSmallValues) {
  expectValues(device, "int4 i = int4(v);",
               {{"mul24(i, -1000)", {-1000, -2000, -3000, -4000}}, {"mad24(uint(i.w), 1000u, 7u)", {4007}}});
}

} // namespace
} // namespace ingot::test
