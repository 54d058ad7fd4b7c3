// To add a benchmark, put its kernel in kernels/, describe it here and list it at the end of this file.
#include "inputs.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bench {
namespace {

Problem saxpy(uint32_t n) {
  auto x = floats(n, 1), y = floats(n, 2);
  return {.outputs = n,
          .inputs = {x, y},
          .scalars = {2.5f, n},
          .threadgroups = groupsOf(256, n),
          .threadgroupSize = 256,
          .expected = [=](size_t i) { return 2.5 * x[i] + y[i]; },
          .bytes = 12.0 * n};
}

Problem gelu(uint32_t n) {
  auto in = floats(n, 1, 4);
  auto expected = [=](size_t i) {
    double x = in[i];
    return 0.5 * x * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
  };
  return {.outputs = n,
          .inputs = {in},
          .scalars = {n},
          .threadgroups = groupsOf(256, n),
          .threadgroupSize = 256,
          .expected = expected,
          .tolerance = 1e-4,
          .bytes = 8.0 * n};
}

Problem softmax(uint32_t n) {
  auto in = floats(n * n, 1, 8);
  auto expected = [=](size_t i) {
    return std::exp(double(in[i])) / sum(i - i % n, i - i % n + n, [&](size_t j) { return std::exp(in[j]); });
  };
  return {.outputs = n * n,
          .inputs = {in},
          .scalars = {n},
          .threadgroups = n,
          .threadgroupSize = 256,
          .expected = expected,
          .tolerance = 1e-6,
          .bytes = 8.0 * n * n};
}

Problem reduction(uint32_t n) {
  auto in = floats(n, 1);
  auto expected = [=](size_t group) {
    return sum(group * 256, std::min<size_t>(n, group * 256 + 256), [&](size_t i) { return in[i]; });
  };
  return {.outputs = groupsOf(256, n),
          .inputs = {in},
          .scalars = {n},
          .threadgroups = groupsOf(256, n),
          .threadgroupSize = 256,
          .expected = expected,
          .bytes = 4.0 * n};
}

Problem mandelbrot(uint32_t n) {
  constexpr uint32_t limit = 256;
  auto expected = [=](size_t i) {
    size_t row = i / n, column = i % n;
    double cx = 3.0 * column / n - 2, cy = 3.0 * row / n - 1.5, x = 0, y = 0;
    uint32_t steps = 0;
    for (; steps < limit && x * x + y * y <= 4; ++steps)
      std::tie(x, y) = std::pair(x * x - y * y + cx, 2 * x * y + cy);
    return steps;
  };
  return {.outputs = n * n,
          .outputsAreFloat = false,
          .scalars = {n, limit},
          .threadgroups = {groupsOf(16, n), groupsOf(16, n)},
          .threadgroupSize = {16, 16},
          .expected = expected,
          .outliers = 0.01};
}

Problem stencil(uint32_t n) {
  auto in = floats(n * n, 1), weights = floats(25, 2);
  auto expected = [=](size_t i) {
    auto clamped = [&](size_t plusTwo) { return std::clamp<size_t>(plusTwo, 2, n + 1) - 2; };
    return sum(0, 25, [&](size_t tap) {
      return double(weights[tap]) * in[clamped(i / n + tap / 5) * n + clamped(i % n + tap % 5)];
    });
  };
  return {.outputs = n * n,
          .inputs = {in, weights},
          .scalars = {n},
          .threadgroups = {groupsOf(16, n), groupsOf(16, n)},
          .threadgroupSize = {16, 16},
          .expected = expected,
          .bytes = 8.0 * n * n};
}

Problem histogram(uint32_t n) {
  auto in = integers<uint8_t>(n, 1, 256);
  Array<uint32_t> counts(256);
  for (uint8_t value : in.elements())
    ++counts[value];
  return {.outputs = 256,
          .outputsAreFloat = false,
          .accumulates = true,
          .inputs = {in},
          .scalars = {n},
          .threadgroups = groupsOf(256 * 64, n),
          .threadgroupSize = 256,
          .expected = [=](size_t bin) { return counts[bin]; },
          .bytes = 1.0 * n};
}

Problem nbody(uint32_t n) {
  auto bodies = floats(4 * n, 1);
  auto expected = [=](size_t i) {
    size_t axis = i % 4, self = i - axis;
    return sum(0, axis == 3 ? 0 : n, [&](size_t j) {
      auto offset = [&](size_t k) { return double(bodies[4 * j + k]) - bodies[self + k]; };
      double square = 0.01 + sum(0, 3, [&](size_t k) { return offset(k) * offset(k); });
      return bodies[4 * j + 3] * offset(axis) / (square * std::sqrt(square));
    });
  };
  return {.outputs = 4 * n,
          .inputs = {bodies},
          .scalars = {n},
          .threadgroups = groupsOf(128, n),
          .threadgroupSize = 128,
          .expected = expected,
          .tolerance = 1e-2,
          .flops = 20.0 * n * n};
}

Problem matvec4(uint32_t rows) {
  uint32_t columns = groupsOf(32, rows) * 32, words = columns / 8;
  auto weights = integers(rows * words, 1, 1ull << 32);
  auto scales = floats(rows * words / 4, 2, 0.1f), x = floats(columns, 3);
  auto expected = [=](size_t row) {
    return sum(row * columns, (row + 1) * columns, [&](size_t i) {
      return ((weights[i / 8] >> i % 8 * 4 & 15) - 8.0) * scales[i / 32] * x[i - row * columns];
    });
  };
  return {.outputs = rows,
          .inputs = {weights, scales, x},
          .scalars = {rows, words},
          .threadgroups = groupsOf(4, rows),
          .threadgroupSize = 128,
          .expected = expected,
          .tolerance = 1e-4,
          .bytes = 5.0 * rows * words};
}

Problem scan(uint32_t n) {
  auto in = integers(n, 1, 1000);
  return {.outputs = n,
          .outputsAreFloat = false,
          .inputs = {in},
          .scalars = {n},
          .threadgroups = groupsOf(256, n),
          .threadgroupSize = 256,
          .expected = [=](size_t i) { return sum(i - i % 256, i + 1, [&](size_t j) { return in[j]; }); },
          .bytes = 8.0 * n};
}

Problem bitonic(uint32_t n) {
  auto in = floats(n, 1);
  auto expected = [=](size_t i) {
    auto part = in.elements().subspan(i - i % 512, std::min<size_t>(512, n - (i - i % 512)));
    std::vector<float> keys(part.begin(), part.end());
    std::nth_element(keys.begin(), keys.begin() + i % 512, keys.end());
    return keys[i % 512];
  };
  return {.outputs = n,
          .inputs = {in},
          .scalars = {n},
          .threadgroups = groupsOf(512, n),
          .threadgroupSize = 256,
          .expected = expected,
          .tolerance = 0};
}

Problem transpose(uint32_t n) {
  auto in = floats(n * n, 1);
  return {.outputs = n * n,
          .inputs = {in},
          .scalars = {n},
          .threadgroups = {groupsOf(32, n), groupsOf(32, n)},
          .threadgroupSize = {32, 8},
          .expected = [=](size_t i) { return in[i % n * n + i / n]; },
          .tolerance = 0,
          .bytes = 8.0 * n * n};
}

Problem attention(uint32_t n) {
  constexpr uint32_t width = 128;
  auto queries = floats(n * width, 1, 4), keys = floats(n * width, 2), values = floats(n * width, 3);
  auto weightsOfRows = std::make_shared<std::vector<std::vector<double>>>(n);
  auto expected = [=](size_t i) {
    size_t row = i / width;
    auto& weights = (*weightsOfRows)[row];
    for (size_t j = weights.size(); j < n; ++j) {
      double score = sum(0, width, [&](size_t d) { return queries[row * width + d] * keys[j * width + d]; });
      weights.push_back(std::exp(score / std::sqrt(width)));
    }
    return sum(0, n, [&](size_t j) { return weights[j] * values[j * width + i % width]; }) /
           std::reduce(weights.begin(), weights.end());
  };
  return {.outputs = n * width,
          .inputs = {queries, keys, values},
          .scalars = {n},
          .threadgroups = groupsOf(4, n),
          .threadgroupSize = 128,
          .expected = expected,
          .tolerance = 1e-4,
          .flops = 4.0 * n * n * width};
}

Problem gather(uint32_t n) {
  auto table = floats(n / 4, 1);
  auto indices = integers(n, 2, n / 4);
  return {.outputs = n,
          .inputs = {table, indices},
          .scalars = {n},
          .threadgroups = groupsOf(256, n),
          .threadgroupSize = 256,
          .expected = [=](size_t i) { return table[indices[i]]; },
          .tolerance = 0,
          .bytes = 12.0 * n};
}

std::vector<Benchmark> allBenchmarks() {
  constexpr uint32_t k = 1 << 10, m = 1 << 20;
  std::vector<Benchmark> all = {
      {"saxpy", saxpy, {16 * k, 16 * m, 1'000'003}, {m, 64 * m, 10'000'019}},
      {"gelu", gelu, {16 * k, 4 * m, 1'000'003}, {m, 64 * m, 10'000'019}},
      {"softmax", softmax, {256, 1024, 777}, {1024, 8192, 3001}},
      {"reduction", reduction, {16 * k, 4 * m, 1'000'003}, {m, 64 * m, 10'000'019}},
      {"sgemm", product<float, 16, 16, 16>, {96, 512, 333}, {512, 2048, 1333}},
      {"mandelbrot", mandelbrot, {128, 1024, 555}, {1024, 4096, 3001}},
      {"stencil", stencil, {128, 2048, 999}, {1024, 8192, 3001}},
      {"histogram", histogram, {64 * k, 4 * m, 1'000'003}, {4 * m, 128 * m, 30'000'001}},
      {"nbody", nbody, {256, 4096, 1999}, {4096, 32768, 19'999}},
      {"matvec4", matvec4, {512, 4096, 2001}, {4096, 16384, 10'001}},
      {"scan", scan, {16 * k, 4 * m, 1'000'003}, {m, 64 * m, 10'000'019}},
      {"bitonic", bitonic, {4 * k, 512 * k, 100'003}, {256 * k, 16 * m, 3'000'017}},
      {"transpose_tiles", transpose, {128, 2048, 999}, {1024, 8192, 3001}},
      {"attention", attention, {64, 512, 301}, {512, 2048, 1501}},
      {"gather", gather, {16 * k, 4 * m, 1'000'003}, {m, 32 * m, 10'000'019}},
      {"matmul_float", product<float, 64, 128>, {128, 1024, 576}, {1024, 4096, 1984}, false, "matrix"},
      {"matmul_half", product<_Float16, 128, 256>, {}, {1024, 4096, 1920}, false, "matrix"},
  };
  std::ranges::copy(applicationBenchmarks(), std::back_inserter(all));
  std::ranges::copy(algorithmBenchmarks(), std::back_inserter(all));
  std::ranges::copy(pipelineBenchmarks(), std::back_inserter(all));
  std::ranges::copy(untunedBenchmarks(), std::back_inserter(all));
  return all;
}

} // namespace

const std::vector<Benchmark>& benchmarks() {
  static const std::vector<Benchmark> all = allBenchmarks();
  return all;
}

} // namespace bench
