// Kernels that nobody has tuned the compiler to. One that is used for tuning moves to the others, and a new
// one takes its place.
#include "inputs.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace bench {
namespace {

Problem cosineSimilarity(uint32_t rows) {
  constexpr uint32_t width = 768;
  auto vectors = floats(rows * width, 1), query = floats(width, 2);
  auto expected = [=](size_t row) {
    auto x = [&](size_t k) { return double(vectors[row * width + k]); };
    return sum(0, width, [&](size_t k) { return x(k) * query[k]; }) /
           std::sqrt(sum(0, width, [&](size_t k) { return x(k) * x(k); }) *
                     sum(0, width, [&](size_t k) { return double(query[k]) * query[k]; }));
  };
  return {.outputs = rows,
          .inputs = {vectors, query},
          .scalars = {rows, width},
          .threadgroups = groupsOf(8, rows),
          .threadgroupSize = 256,
          .expected = expected,
          .tolerance = 1e-4,
          .bytes = 4.0 * rows * width};
}

Problem sobel(uint32_t n) {
  auto in = integers<uint8_t>(n * n, 1, 256);
  auto expected = [=](size_t i) {
    if (i % n == 0 || i % n == n - 1 || i / n == 0 || i / n == n - 1)
      return 0.0;
    auto slope = [&](size_t along, size_t across) {
      return sum(0, 3, [&](size_t tap) {
        const size_t centre = i + tap * across - across;
        return (tap == 1 ? 2 : 1) * (in[centre + along] - in[centre - along]);
      });
    };
    return std::hypot(slope(1, n), slope(n, 1));
  };
  return {.outputs = n * n,
          .inputs = {in},
          .scalars = {n},
          .threadgroups = {groupsOf(16, n), groupsOf(16, n)},
          .threadgroupSize = {16, 16},
          .expected = expected,
          .tolerance = 1e-3,
          .bytes = 5.0 * n * n};
}

Problem argmax(uint32_t n) {
  const uint32_t rows = n / 8;
  auto in = floats(rows * n, 1);
  auto expected = [=](size_t row) {
    const auto values = in.elements().subspan(row * n, n);
    return std::ranges::max_element(values) - values.begin();
  };
  return {.outputs = rows,
          .outputsAreFloat = false,
          .inputs = {in},
          .scalars = {n},
          .threadgroups = rows,
          .threadgroupSize = 128,
          .expected = expected,
          .bytes = 4.0 * rows * n};
}

Problem particles(uint32_t n) {
  auto positions = floats(4 * n, 1), velocities = floats(4 * n, 2, 4);
  auto expected = [=](size_t i) {
    const double moved = positions[i] + velocities[i] / 16.0;
    return i % 4 == 3 ? positions[i] : std::abs(moved) > 1 ? std::copysign(2, moved) - moved : moved;
  };
  return {.outputs = 4 * n,
          .inputs = {positions, velocities},
          .scalars = {n, 0.0625f},
          .threadgroups = groupsOf(256, n),
          .threadgroupSize = 256,
          .expected = expected,
          .bytes = 48.0 * n};
}

Problem causalConvolution(uint32_t n) {
  auto in = floats(n * n, 1), weights = floats(4 * n, 2);
  auto expected = [=](size_t i) {
    const double x = sum(0, 4, [&](size_t tap) {
      return i / n + tap < 3 ? 0 : double(weights[i % n * 4 + tap]) * in[i + tap * n - 3 * n];
    });
    return x / (1 + std::exp(-x));
  };
  return {.outputs = n * n,
          .inputs = {in, weights},
          .scalars = {n},
          .threadgroups = {groupsOf(128, n), n},
          .threadgroupSize = {128, 1},
          .expected = expected,
          .tolerance = 1e-3,
          .bytes = 8.0 * n * n};
}

Problem hamming(uint32_t n) {
  constexpr uint32_t known = 200;
  auto queries = integers(8 * n, 1, 1ULL << 32), codes = integers(8 * known, 2, 1ULL << 32);
  auto expected = [=](size_t i) {
    std::vector<double> distances(known);
    for (size_t code = 0; code < known; ++code)
      distances[code] =
          sum(0, 8, [&](size_t k) { return std::popcount(queries[8 * i + k] ^ codes[8 * code + k]); });
    return std::ranges::min_element(distances) - distances.begin();
  };
  return {.outputs = n,
          .outputsAreFloat = false,
          .inputs = {queries, codes},
          .scalars = {n, known},
          .threadgroups = groupsOf(128, n),
          .threadgroupSize = 128,
          .expected = expected};
}

Problem unfold(uint32_t n) {
  constexpr uint32_t channels = 4;
  auto in = floats(channels * n * n, 1);
  auto expected = [=](size_t i) {
    const size_t tap = i / n / n, y = i / n % n + tap / 3 % 3 - 1, x = i % n + tap % 3 - 1;
    return y < n && x < n ? in[(tap / 9 * n + y) * n + x] : 0;
  };
  const uint32_t count = 9 * channels * n * n;
  return {.outputs = count,
          .inputs = {in},
          .scalars = {count, n},
          .threadgroups = groupsOf(256, count),
          .threadgroupSize = 256,
          .expected = expected,
          .bytes = 4.0 * count};
}

Problem toneCurve(uint32_t n) {
  auto in = floats(n, 1, 2), curve = floats(257, 2);
  auto expected = [=](size_t i) {
    const double place = 256 * std::abs(in[i]) / (1.0 + std::abs(in[i]));
    return std::lerp(curve[size_t(place)], curve[size_t(place) + 1], place - std::floor(place));
  };
  return {.outputs = n,
          .inputs = {in, curve},
          .scalars = {n},
          .threadgroups = groupsOf(256, n),
          .threadgroupSize = 256,
          .expected = expected,
          .tolerance = 1e-3,
          .bytes = 8.0 * n};
}

} // namespace

std::vector<Benchmark> untunedBenchmarks() {
  constexpr uint32_t k = 1 << 10, m = 1 << 20;
  std::vector<Benchmark> all = {
      {"cosine_similarity", cosineSimilarity, {64, 8 * k, 2001}, {4 * k, 128 * k, 30'001}},
      {"sobel", sobel, {128, 2048, 999}, {1024, 8192, 3001}},
      {"argmax", argmax, {512, 4096, 3001}, {4096, 32 * k, 10'001}},
      {"particles", particles, {4 * k, m, 200'003}, {256 * k, 16 * m, 3'000'017}},
      {"causal_convolution", causalConvolution, {128, 2048, 999}, {1024, 8192, 3001}},
      {"hamming", hamming, {256, 16 * k, 5003}, {64 * k, m, 300'007}},
      {"unfold", unfold, {32, 256, 111}, {256, 1024, 555}},
      {"tone_curve", toneCurve, {16 * k, 4 * m, 1'000'003}, {m, 64 * m, 10'000'019}},
  };
  for (Benchmark& benchmark : all)
    benchmark.group = "untuned";
  return all;
}

} // namespace bench
