// Problems from applications, after the textbook ones of problems.cpp.
#include "inputs.h"

#include <algorithm>
#include <cmath>

namespace bench {
namespace {

Problem layernorm(uint32_t n) {
  auto in = floats(n * n, 1), gains = floats(n, 2), biases = floats(n, 3);
  auto expected = [=](size_t i) {
    const size_t start = i - i % n;
    const double mean = sum(start, start + n, [&](size_t j) { return in[j]; }) / n;
    const double variance = sum(start, start + n, [&](size_t j) { return std::pow(in[j] - mean, 2); }) / n;
    return (in[i] - mean) / std::sqrt(variance + 1e-5) * gains[i % n] + biases[i % n];
  };
  return {.outputs = n * n,
          .inputs = {in, gains, biases},
          .scalars = {n},
          .threadgroups = groupsOf(4, n),
          .threadgroupSize = 128,
          .expected = expected,
          .tolerance = 1e-4,
          .bytes = 8.0 * n * n};
}

Problem optionPrices(uint32_t n) {
  auto moves = floats(n, 1), terms = floats(n, 2);
  auto expected = [=](size_t i) {
    const double spot = 2.0 + moves[i], years = 1.5 + terms[i], spread = 0.3 * std::sqrt(years);
    const double upper = (std::log(spot / 2) + 0.065 * years) / spread;
    auto normal = [](double x) { return 1 / (1 + std::exp(-1.702 * x)); };
    return spot * normal(upper) - 2 * std::exp(-0.02 * years) * normal(upper - spread);
  };
  return {.outputs = n,
          .inputs = {moves, terms},
          .scalars = {n},
          .threadgroups = groupsOf(256, n),
          .threadgroupSize = 256,
          .expected = expected,
          .tolerance = 1e-4,
          .bytes = 12.0 * n};
}

Problem sparseMatvec(uint32_t n) {
  auto lengths = integers(n, 1, 24);
  Array<uint32_t> starts(n + 1);
  for (uint32_t row = 0; row < n; ++row)
    starts[row + 1] = starts[row] + 4 + lengths[row];
  auto columns = integers(starts[n], 2, n);
  auto values = floats(starts[n], 3), x = floats(n, 4);
  auto expected = [=](size_t row) {
    return sum(starts[row], starts[row + 1], [&](size_t k) { return double(values[k]) * x[columns[k]]; });
  };
  return {.outputs = n,
          .inputs = {starts, columns, values, x},
          .scalars = {n},
          .threadgroups = groupsOf(128, n),
          .threadgroupSize = 128,
          .expected = expected,
          .bytes = 12.0 * starts[n]};
}

Problem convolution(uint32_t n) {
  auto in = floats(8 * n * n, 1), weights = floats(8 * 72, 2);
  auto expected = [=](size_t i) {
    return sum(0, 72, [&](size_t tap) {
      const size_t y = i / n % n + tap / 3 % 3 - 1, x = i % n + tap % 3 - 1;
      return y < n && x < n ? double(in[(tap / 9 * n + y) * n + x]) * weights[i / n / n * 72 + tap] : 0;
    });
  };
  return {.outputs = 8 * n * n,
          .inputs = {in, weights},
          .scalars = {n},
          .threadgroups = groupsOf(256, 8 * n * n),
          .threadgroupSize = 256,
          .expected = expected,
          .flops = 2.0 * 72 * 8 * n * n};
}

Problem nearestCentroid(uint32_t n) {
  auto points = floats(8 * n, 1), centroids = floats(8 * 32, 2);
  auto expected = [=](size_t i) {
    std::array<double, 32> squares{};
    for (size_t c = 0; c < squares.size(); ++c)
      squares[c] =
          sum(0, 8, [&](size_t d) { return std::pow(double(points[i * 8 + d]) - centroids[c * 8 + d], 2); });
    return double(std::ranges::min_element(squares) - squares.begin());
  };
  return {.outputs = n,
          .outputsAreFloat = false,
          .inputs = {points, centroids},
          .scalars = {n},
          .threadgroups = groupsOf(256, n),
          .threadgroupSize = 256,
          .expected = expected,
          .outliers = 0.001,
          .flops = 3.0 * 8 * 32 * n};
}

Problem rotary(uint32_t rows) {
  auto in = floats(128 * rows, 1);
  auto expected = [=](size_t i) {
    const size_t pair = i % 128 / 2;
    const double angle = double(i / 128 % 512) * std::exp2(double(pair) * -0.2076205);
    return in[i] * std::cos(angle) + (i % 2 ? in[i - 1] : -in[i + 1]) * std::sin(angle);
  };
  return {.outputs = 128 * rows,
          .inputs = {in},
          .scalars = {rows},
          .threadgroups = {1, groupsOf(4, rows)},
          .threadgroupSize = {64, 4},
          .expected = expected,
          .tolerance = 1e-3,
          .bytes = 8.0 * 128 * rows};
}

Problem raymarch(uint32_t n) {
  auto expected = [=](size_t i) {
    const size_t row = i / n;
    const double dx = double(i % n) / n - 0.5, dy = double(row) / n - 0.5, dz = 1 / std::hypot(dx, dy, 1.0);
    auto inCell = [](double x) { return x - std::floor(x) - 0.5; };
    double travelled = 0;
    for (int step = 0; step < 64 && travelled <= 12; ++step) {
      const double z = dz * travelled,
                   clearance = std::hypot(inCell(dx * z), inCell(dy * z), inCell(z)) - 0.25;
      if (clearance < 0.001)
        break;
      travelled += clearance;
    }
    return travelled;
  };
  return {.outputs = n * n,
          .scalars = {n},
          .threadgroups = {groupsOf(8, n), groupsOf(8, n)},
          .threadgroupSize = {8, 8},
          .expected = expected,
          .tolerance = 1e-3,
          .outliers = 0.02};
}

Problem resample(uint32_t n) {
  auto in = floats(n * n, 1);
  auto expected = [=](size_t i) {
    const size_t row = i / n;
    const double x = double(i % n) + 0.5 - n / 2.0, y = double(row) + 0.5 - n / 2.0;
    const double u = (n - 1) / 2.0 + 0.96 * x - 0.28 * y, v = (n - 1) / 2.0 + 0.28 * x + 0.96 * y;
    return sum(0, 4, [&](size_t corner) {
      const double s = std::floor(u) + double(corner & 1), t = std::floor(v) + double(corner >> 1);
      auto clamped = [&](double at) { return size_t(std::clamp<double>(at, 0, n - 1)); };
      return (1 - std::abs(u - s)) * (1 - std::abs(v - t)) * in[clamped(t) * n + clamped(s)];
    });
  };
  return {.outputs = n * n,
          .inputs = {in},
          .scalars = {n},
          .threadgroups = {groupsOf(16, n), groupsOf(16, n)},
          .threadgroupSize = {16, 16},
          .expected = expected,
          .tolerance = 1e-2,
          .bytes = 8.0 * n * n};
}

} // namespace

std::vector<Benchmark> applicationBenchmarks() {
  constexpr uint32_t k = 1 << 10, m = 1 << 20;
  return {
      {"layernorm", layernorm, {128, 1024, 777}, {1024, 8192, 3001}},
      {"option_prices", optionPrices, {16 * k, 4 * m, 1'000'003}, {m, 64 * m, 10'000'019}},
      {"sparse_matvec", sparseMatvec, {4 * k, 256 * k, 100'003}, {128 * k, 4 * m, 1'000'003}},
      {"convolution", convolution, {32, 256, 111}, {256, 2048, 999}},
      {"nearest_centroid", nearestCentroid, {4 * k, 256 * k, 100'003}, {256 * k, 8 * m, 3'000'017}},
      {"rotary", rotary, {128, 16 * k, 4999}, {8 * k, 250 * k, 100'003}},
      {"raymarch", raymarch, {64, 512, 333}, {1024, 4096, 3001}},
      {"resample", resample, {128, 2048, 999}, {1024, 8192, 3001}},
  };
}

} // namespace bench
