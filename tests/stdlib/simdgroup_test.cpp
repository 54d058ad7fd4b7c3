// SIMD-group, quad-group and SIMD-group matrix functions against plain loops over the lanes.
#include "stdlib/evaluate.h"
#include "support/device_test.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <random>

namespace ingot::test {
namespace {

using Operands = std::array<int, 3>;

/// A group as one of its lanes sees it. `x` is data, `y` is a power of two or filling, and `z` picks lanes.
struct Group {
  const Operands* lanes;
  int size, index;
  bool diverges;

  bool isActive(int lane) const { return !diverges || lanes[lane][2] % 3 != 0; }
  int x(int lane) const { return lanes[lane][0]; }
  int y(int lane) const { return lanes[lane][1]; }
  int first() const {
    return std::countr_zero(static_cast<unsigned>(ballot([](int) { return true; })));
  }

  /// Over the active lanes below `end`.
  int fold(int operand, int end, int start, const std::function<int(int, int)>& combine) const {
    for (int lane = 0; lane < end; ++lane)
      start = isActive(lane) ? combine(start, lanes[lane][operand]) : start;
    return start;
  }
  int ballot(bool (*predicate)(int x)) const {
    unsigned votes = 0;
    for (int lane = 0; lane < size; ++lane)
      votes |= unsigned{isActive(lane) && predicate(x(lane))} << lane;
    return static_cast<int>(votes);
  }
};

struct Function {
  /// `{0}` stands for `simd` or `quad`.
  std::string expression;
  int (*reference)(const Group& group);
};

#define REFERENCE(...) [](const Group& g) -> int { return __VA_ARGS__; }

int smaller(int a, int b) {
  return std::min(a, b);
}
int larger(int a, int b) {
  return std::max(a, b);
}

const std::vector<Function> reductions = {
    {"{0}_sum(x)", REFERENCE(g.fold(0, g.size, 0, std::plus()))},
    {"{0}_product(y)", REFERENCE(g.fold(1, g.size, 1, std::multiplies()))},
    {"{0}_min(x)", REFERENCE(g.fold(0, g.size, 99, smaller))},
    {"{0}_max(vec<T, 3>(y, y, x)).z", REFERENCE(g.fold(0, g.size, -99, larger))},
    {"{0}_prefix_exclusive_sum(x)", REFERENCE(g.fold(0, g.index, 0, std::plus()))},
    {"{0}_prefix_inclusive_sum(x)", REFERENCE(g.fold(0, g.index + 1, 0, std::plus()))},
    {"{0}_prefix_exclusive_product(y)", REFERENCE(g.fold(1, g.index, 1, std::multiplies()))},
    {"{0}_prefix_inclusive_product(y)", REFERENCE(g.fold(1, g.index + 1, 1, std::multiplies()))},
    {"{0}_broadcast_first(x)", REFERENCE(g.x(g.first()))},
};

const std::vector<Function> bitwiseFunctions = {
    {"{0}_and(y)", REFERENCE(g.fold(1, g.size, -1, std::bit_and()))},
    {"{0}_or(y)", REFERENCE(g.fold(1, g.size, 0, std::bit_or()))},
    {"{0}_xor(x)", REFERENCE(g.fold(0, g.size, 0, std::bit_xor()))},
    {"{0}_max(uint(x))",
     REFERENCE(g.fold(0, g.size, 0, [](unsigned a, unsigned b) { return std::max(a, b); }))},
    {"{0}_vote::vote_t({0}_ballot(x > 0))", REFERENCE(g.ballot([](int x) { return x > 0; }))},
    {"{0}_any(x > 18)", REFERENCE(g.fold(0, g.size, -99, larger) > 18)},
    {"{0}_all(x > -19)", REFERENCE(g.fold(0, g.size, 99, smaller) > -19)},
    {"{0}_active_threads_mask().all()",
     REFERENCE(g.fold(0, g.size, 0, [](int n, int) { return n + 1; }) == g.size)},
    {"{0}_is_first()", REFERENCE(g.index == g.first())},
};

const std::vector<Function> shuffles = {
    {"{0}_broadcast(x, 3)", REFERENCE(g.x(3))},
    {"{0}_shuffle(x, ushort(z) % 4)", REFERENCE(g.x(g.lanes[g.index][2] % 4))},
    {"{0}_shuffle_xor(vec<T, 2>(y, x), 3).y", REFERENCE(g.x(g.index ^ 3))},
    {"{0}_shuffle_down(vec<T, 3>(y, y, x), 3).z",
     REFERENCE(g.x(g.index + 3 < g.size ? g.index + 3 : g.index))},
    {"{0}_shuffle_up(x, 2)", REFERENCE(g.x(g.index >= 2 ? g.index - 2 : g.index))},
    {"{0}_shuffle_rotate_down(x, 1)", REFERENCE(g.x((g.index + 1) % g.size))},
    {"{0}_shuffle_rotate_up(x, 1)", REFERENCE(g.x((g.index + g.size - 1) % g.size))},
    {"{0}_shuffle_and_fill_down(x, y, 3)",
     REFERENCE(g.index + 3 < g.size ? g.x(g.index + 3) : g.y(g.index + 3 - g.size))},
    {"{0}_shuffle_and_fill_up(x, y, 3)",
     REFERENCE(g.index >= 3 ? g.x(g.index - 3) : g.y(g.index - 3 + g.size))},
    {"{0}_shuffle_and_fill_down(x, y, 1, 2)", REFERENCE(g.index % 2 ? g.y(g.index - 1) : g.x(g.index + 1))},
    {"{0}_shuffle_and_fill_up(x, y, 1, 2)", REFERENCE(g.index % 2 ? g.x(g.index - 1) : g.y(g.index + 1))},
};

class Simdgroups : public DeviceTest {
protected:
  void expectAsReference(const std::vector<Function>& functions, const std::string& type, bool diverges,
                         const std::vector<int>& groupSizes = {32, 4}) {
    std::mt19937 random(1);
    const auto below = [&](int end) { return std::uniform_int_distribution(0, end - 1)(random); };
    std::vector<Operands> operands(256);
    for (Operands& lane : operands)
      lane = {below(41) - 20, below(8) ? below(2) * 2 - 1 : 2, below(100)};

    Expressions expressions{"int", type, "int", {}, "", diverges ? "int(z) % 3 != 0" : "true"};
    for (const int size : groupSizes) {
      for (const Function& function : functions)
        expressions.values.push_back(
            fmt::format(fmt::runtime(function.expression), size == 4 ? "quad" : "simd"));
    }
    const auto results = evaluate<int>(device, expressions, operands);

    for (size_t row = 0; row < results.size(); ++row) {
      const int size = groupSizes[row / functions.size()];
      std::vector<int> expected;
      for (int i = 0; i < std::ssize(operands); ++i) {
        const Group group{&operands[i - i % size], size, i % size, diverges};
        expected.push_back(group.isActive(group.index) ? functions[row % functions.size()].reference(group)
                                                       : 0);
      }
      EXPECT_EQ(results[row], expected) << expressions.values[row] << " of " << type;
    }
  }
};
INGOT_ON_EVERY_DEVICE(Simdgroups);

TEST_P(Simdgroups, ReductionsTakeAllLanes) {
  for (const char* type : {"int", "float"})
    expectAsReference(reductions, type, false);
  expectAsReference(bitwiseFunctions, "int", false);
}

TEST_P(Simdgroups, ReductionsTakeOnlyTheLanesThatReachThem) {
  for (const char* type : {"short", "half", "float"})
    expectAsReference(reductions, type, true);
  expectAsReference(bitwiseFunctions, "int", true);
}

TEST_P(Simdgroups, ShufflesMoveValuesOfEverySize) {
  for (const char* type : {"char", "half", "float"})
    expectAsReference(shuffles, type, false);
}

TEST_P(Simdgroups, QuadsAlsoTake64BitValues) {
  expectAsReference(reductions, "long", true, {4});
  expectAsReference(shuffles, "long", false, {4});
}

TEST_P(Simdgroups, MatricesMultiplyTilesOfLargerArrays) {
  constexpr std::string_view source = R"(
    #include <metal_stdlib>
    using namespace metal;
    kernel void multiply(device float* out, const device float* in, uint lane [[thread_index_in_simdgroup]]) {{
      threadgroup {0} staged[256];
      for (uint i = lane; i < 256; i += 32)
        staged[i] = {0}(in[i]);
      simdgroup_barrier(mem_flags::mem_threadgroup);

      simdgroup_matrix<{0}, 8, 8> a, b;
      simdgroup_float8x8 c;
      simdgroup_load(a, staged, 16, ulong2(3, 5));
      simdgroup_load(b, staged, 16, ulong2(8, 1), true);
      simdgroup_load(c, in);
      simdgroup_multiply_accumulate(c, a, b, c);
      simdgroup_store(c, out);
      simdgroup_store(c * simdgroup_float8x8(2), out, 8, ulong2(0, 8), true);
    }})";
  std::mt19937 random(1);
  std::vector<float> in(256), expected(128);
  std::ranges::generate(in, [&] { return std::uniform_int_distribution(-20, 20)(random); });
  for (int row = 0; row < 8; ++row) {
    for (int column = 0; column < 8; ++column) {
      float sum = in[row * 8 + column];
      for (int k = 0; k < 8; ++k)
        sum += in[(5 + row) * 16 + 3 + k] * in[(1 + column) * 16 + 8 + k];
      expected[row * 8 + column] = sum;
      expected[64 + column * 8 + row] = 2 * sum;
    }
  }

  for (const char* type : {"float", "half", "bfloat"}) {
    const Buffer out(device, expected.size() * sizeof(float));
    stream.launch(Library::fromTemplate(device, source, {type}).kernel("multiply"), Grid::threads(32, 32),
                  out, Buffer::copyOf(device, in));
    stream.wait();
    EXPECT_EQ(out.read<float>(), expected) << type;
  }
}

TEST_P(Simdgroups, MatrixElementsLieInTheLanesWhereAppleHasThem) {
  std::vector<std::array<float, 3>> counting(32);
  for (size_t i = 0; i < 96; ++i)
    counting[i / 3][i % 3] = static_cast<float>(i);
  const auto results = evaluate<float>(device,
                                       {"float",
                                        "float",
                                        "float",
                                        {"m.thread_elements()[1]"},
                                        "simdgroup_float8x8 m; simdgroup_load(m, operands);"},
                                       counting);
  EXPECT_THAT(results[0], testing::ElementsAre(1, 3, 9, 11, 17, 19, 25, 27, 5, 7, 13, 15, 21, 23, 29, 31, 33,
                                               35, 41, 43, 49, 51, 57, 59, 37, 39, 45, 47, 53, 55, 61, 63));
}

} // namespace
} // namespace ingot::test
