// Loops that walk into, through and out of a buffer, by any step and past the points where indices wrap: the
// iterations that run without checks must be no more than need none. For a longer run, set INGOT_TEST_ROUNDS.
#include "support/device_test.h"
#include "support/rounds.h"

#include <fmt/format.h>

#include <numeric>
#include <random>

namespace ingot::test {
namespace {

constexpr int64_t length = 5000;
/// The element to which the buffer is bound.
constexpr int64_t origin = 300;
constexpr uint32_t threads = 70;

struct Walk {
  uint32_t start, step, bound, shift;
};

/// `for (k = start + i * spread; k <comparison> bound; k += step)` over `in[k * scale + shift]`, for at most
/// `limit` rounds.
struct Form {
  bool isSigned;
  uint32_t spread, scale;
  size_t comparison;
  /// Zero for one that is given at run time.
  int32_t step;
};

constexpr std::array comparisons{"<", "<=", ">", "!="};
constexpr uint32_t limit = 400;

uint32_t sumOf(const Form& form, const Walk& walk, uint32_t thread) {
  const auto read = [&](uint32_t bits) { return form.isSigned ? int64_t{int32_t(bits)} : int64_t{bits}; };
  uint32_t sum = 0;
  for (uint32_t k = walk.start + thread * form.spread, round = 0; round < limit; k += walk.step, ++round) {
    const int64_t a = read(k), b = read(walk.bound);
    if (!std::array{(a < b), a <= b, (a > b), a != b}[form.comparison])
      break;
    const int64_t element = origin + read(k * form.scale + walk.shift);
    sum = sum * 31 + (element >= 0 && element < length ? element + 1 : 0);
  }
  return sum;
}

INGOT_DEVICE_SUITE(SteadyLoops);

TEST_P(SteadyLoops, ReadWhatAPlainLoopReads) {
  std::mt19937 random(1);
  const auto oneOf = [&]<typename T>(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  };
  const auto near = [&] { return oneOf({0U, 0U, 0U, 2500U, 4700U, -300U, 1U << 31}) + random() % 200 - 100; };
  std::vector<uint32_t> values(length);
  std::iota(values.begin(), values.end(), 1);
  const Buffer in = buffer(values), out = zeros<uint32_t>(threads);

  for (unsigned round = 0; round < 3 * testRounds(); ++round) {
    const Form form{random() % 2 == 0, oneOf({0U, 1U, 1U, 4U}), oneOf({1U, 1U, 2U, -1U}),
                    random() % comparisons.size(), oneOf({0, 0, 1, -1, 32, -32})};
    const std::string source = fmt::format(
        R"(struct Walk {{ uint start, step, bound, shift; }};
           kernel void k(device const uint* in, device uint* out, constant Walk& walk, uint i [[thread_position_in_grid]]) {{
             uint sum = 0;
             for (uint k = walk.start + i * {1}u, round = 0; round < {5} && {0}(k) {2} {0}(walk.bound); k += {3}, ++round)
               sum = sum * 31 + in[{0}(k * {4}u + walk.shift)];
             out[i] = sum;
           }})",
        form.isSigned ? "int" : "uint", form.spread, comparisons[form.comparison],
        form.step ? fmt::to_string(form.step) : "walk.step", form.scale, limit);
    const Kernel compiled = kernel(source);
    for (int launch = 0; launch < 60; ++launch) {
      const auto step = uint32_t(form.step ? form.step : oneOf({0, 1, 7, -3, 32, -64, 1 << 30, INT32_MIN}));
      const Walk walk{uint32_t(near()), step, uint32_t(near()), random() % 2 ? 0 : uint32_t(near())};
      std::vector<uint32_t> expected;
      for (uint32_t i = 0; i < threads; ++i)
        expected.push_back(sumOf(form, walk, i));
      stream.launch(compiled, threads, Argument(in, origin * 4), out, walk);
      ASSERT_EQ(read<uint32_t>(out), expected)
          << source << walk.start << ' ' << walk.step << ' ' << walk.bound << ' ' << walk.shift;
    }
  }
}

TEST_P(SteadyLoops, StoreUpToTheEndOfABufferAndReportTheRest) {
  const Kernel fill = kernel(R"(
    kernel void k(device uint* out, constant uint& n, uint lane [[thread_index_in_simdgroup]]) {
      for (uint k = lane; k < n; k += 32) out[k] = k + 1;
    })");
  std::vector<uint32_t> expected(2005);
  std::iota(expected.begin(), expected.end(), 1);
  const Buffer out = zeros<uint32_t>(expected.size());
  stream.launch(fill, Grid::threads(32, 32), out, expected.size());
  EXPECT_TRUE(read<uint32_t>(out) == expected);

  expected.resize(1000);
  const Buffer shorter = zeros<uint32_t>(expected.size());
  stream.launch(fill, Grid::threads(32, 32), shorter, 2000);
  EXPECT_THAT([&] { stream.wait(); }, throwsWith<KernelError>("out of bounds", "'out'"));
  EXPECT_EQ(read<uint32_t>(shorter), expected);
}

} // namespace
} // namespace ingot::test
