// Single steps of networks, sorts and simulations.
#include "inputs.h"

#include <algorithm>
#include <cmath>

namespace bench {
namespace {

Problem rmsNorm(uint32_t n) {
  auto in = floats(n * n, 1), residual = floats(n * n, 2), gains = floats(n, 3);
  auto expected = [=](size_t i) {
    auto x = [&](size_t j) { return double(in[j]) + residual[j]; };
    const double squares = sum(i - i % n, i - i % n + n, [&](size_t j) { return x(j) * x(j); });
    return x(i) / std::sqrt(squares / n + 1e-6) * gains[i % n];
  };
  return {.outputs = n * n,
          .inputs = {in, residual, gains},
          .scalars = {n},
          .threadgroups = n,
          .threadgroupSize = 128,
          .expected = expected,
          .tolerance = 1e-4,
          .bytes = 12.0 * n * n};
}

Problem gatedSilu(uint32_t width) {
  const uint32_t n = width * width;
  auto in = floats(2 * n, 1, 4);
  auto expected = [=](size_t i) {
    const size_t first = i + i / width * width;
    return in[first] / (1 + std::exp(-double(in[first]))) * in[first + width];
  };
  return {.outputs = n,
          .inputs = {in},
          .scalars = {n, width},
          .threadgroups = groupsOf(256, n),
          .threadgroupSize = 256,
          .expected = expected,
          .tolerance = 1e-3,
          .bytes = 12.0 * n};
}

Problem maxPool(uint32_t n) {
  const size_t side = 2 * n + 1;
  auto in = floats(side * side, 1);
  auto expected = [=](size_t i) {
    float most = -INFINITY;
    for (size_t tap = 0; tap < 9; ++tap)
      most = std::max(most, in[(i / n * 2 + tap / 3) * side + i % n * 2 + tap % 3]);
    return most;
  };
  return {.outputs = n * n,
          .inputs = {in},
          .scalars = {n},
          .threadgroups = {groupsOf(16, n), groupsOf(16, n)},
          .threadgroupSize = {16, 16},
          .expected = expected,
          .bytes = 20.0 * n * n};
}

Problem binarySearch(uint32_t n) {
  constexpr uint32_t edgeCount = 5000;
  auto values = floats(n, 1), edges = floats(edgeCount, 2);
  std::ranges::sort(edges.elements());
  auto expected = [=](size_t i) { return sum(0, edgeCount, [&](size_t j) { return edges[j] < values[i]; }); };
  return {.outputs = n,
          .outputsAreFloat = false,
          .inputs = {values, edges},
          .scalars = {n, edgeCount},
          .threadgroups = groupsOf(256, n),
          .threadgroupSize = 256,
          .expected = expected};
}

Problem radixSplit(uint32_t n) {
  auto keys = integers(n, 1, 1 << 30);
  auto expected = [=](size_t i) {
    std::vector<uint32_t> block;
    for (const uint32_t parity : {0, 1})
      std::copy_if(&keys[i - i % 256], &keys[0] + std::min<size_t>(n, i - i % 256 + 256),
                   std::back_inserter(block), [=](uint32_t key) { return key % 2 == parity; });
    return block[i % 256];
  };
  return {.outputs = n,
          .outputsAreFloat = false,
          .inputs = {keys},
          .scalars = {n},
          .threadgroups = groupsOf(256, n),
          .threadgroupSize = 256,
          .expected = expected,
          .bytes = 8.0 * n};
}

Problem matvec8(uint32_t n) {
  auto weights = integers<uint8_t>(n * n, 1, 256);
  auto scales = floats(n, 2, 0.01f), x = floats(n, 3);
  auto expected = [=](size_t row) {
    return scales[row] * sum(0, n, [&](size_t k) { return (weights[row * n + k] - 128.0) * x[k]; });
  };
  return {.outputs = n,
          .inputs = {weights, scales, x},
          .scalars = {n},
          .threadgroups = groupsOf(4, n),
          .threadgroupSize = 128,
          .expected = expected,
          .tolerance = 1e-4,
          .bytes = 1.0 * n * n};
}

Problem heatStep(uint32_t n) {
  auto in = floats(n * n * n, 1);
  auto expected = [=](size_t i) {
    double neighbours = 0;
    for (const size_t stride : {1U, n, n * n}) {
      if (i / stride % n == 0 || i / stride % n == n - 1)
        return double(in[i]);
      neighbours += double(in[i - stride]) + in[i + stride];
    }
    return 0.4 * in[i] + 0.1 * neighbours;
  };
  return {.outputs = n * n * n,
          .inputs = {in},
          .scalars = {n},
          .threadgroups = {groupsOf(32, n), groupsOf(8, n)},
          .threadgroupSize = {32, 8},
          .expected = expected,
          .bytes = 8.0 * n * n * n};
}

Problem density(uint32_t n) {
  auto points = floats(2 * n, 1, 1.1f);
  Array<uint32_t> counts(64 * 64);
  for (size_t i = 0; i < n; ++i) {
    const double x = std::floor(points[2 * i] * 32.0) + 32, y = std::floor(points[2 * i + 1] * 32.0) + 32;
    if (std::min(x, y) >= 0 && std::max(x, y) < 64)
      ++counts[size_t(y * 64 + x)];
  }
  return {.outputs = 64 * 64,
          .outputsAreFloat = false,
          .accumulates = true,
          .inputs = {points},
          .scalars = {n},
          .threadgroups = groupsOf(256, n),
          .threadgroupSize = 256,
          .expected = [=](size_t cell) { return counts[cell]; },
          .bytes = 8.0 * n};
}

Problem embeddingBag(uint32_t bags) {
  constexpr uint32_t width = 96, words = 20'000;
  auto lengths = integers(bags, 1, 20);
  Array<uint32_t> starts(bags + 1);
  for (uint32_t bag = 0; bag < bags; ++bag)
    starts[bag + 1] = starts[bag] + 1 + lengths[bag];
  auto indices = integers(starts[bags], 2, words);
  auto table = floats(words * width, 3);
  auto expected = [=](size_t i) {
    const size_t first = starts[i / width], last = starts[i / width + 1];
    return sum(first, last, [&](size_t k) { return table[indices[k] * width + i % width]; }) /
           double(last - first);
  };
  return {.outputs = bags * width,
          .inputs = {starts, indices, table},
          .scalars = {bags, width},
          .threadgroups = groupsOf(256, bags * width),
          .threadgroupSize = 256,
          .expected = expected,
          .bytes = 4.0 * starts[bags] * width};
}

Problem yuvToRgb(uint32_t n) {
  auto luma = integers<uint8_t>(n * n, 1, 256), chroma = integers<uint8_t>(n * n / 2, 2, 256);
  auto expected = [=](size_t i) {
    const size_t pair = i / n / 2 * n + i % n / 2 * 2;
    const double y = 298 * (luma[i] - 16), u = chroma[pair] - 128, v = chroma[pair + 1] - 128;
    auto channel = [](double value) { return std::clamp(std::floor((value + 128) / 256), 0.0, 255.0); };
    return channel(y + 409 * v) + 256 * channel(y - 100 * u - 208 * v) + 65536 * channel(y + 516 * u);
  };
  return {.outputs = n * n,
          .outputsAreFloat = false,
          .inputs = {luma, chroma},
          .scalars = {n},
          .threadgroups = {groupsOf(32, n), groupsOf(8, n)},
          .threadgroupSize = {32, 8},
          .expected = expected,
          .tolerance = 0,
          .bytes = 5.5 * n * n};
}

} // namespace

std::vector<Benchmark> pipelineBenchmarks() {
  constexpr uint32_t k = 1 << 10, m = 1 << 20;
  return {
      {"rms_norm", rmsNorm, {128, 1024, 777}, {1024, 8192, 3001}},
      {"gated_silu", gatedSilu, {128, 2048, 999}, {1024, 8192, 3001}},
      {"max_pool", maxPool, {128, 1024, 555}, {1024, 4096, 3001}},
      {"binary_search", binarySearch, {4 * k, 512 * k, 100'003}, {256 * k, 16 * m, 3'000'017}},
      {"radix_split", radixSplit, {16 * k, 2 * m, 500'009}, {m, 64 * m, 10'000'019}},
      {"matvec8", matvec8, {256, 4096, 2001}, {4096, 16384, 10'001}},
      {"heat_step", heatStep, {32, 160, 99}, {128, 512, 301}},
      {"density", density, {16 * k, 2 * m, 500'009}, {m, 64 * m, 10'000'019}},
      {"embedding_bag", embeddingBag, {128, 8 * k, 2001}, {4 * k, 256 * k, 50'001}},
      {"yuv_to_rgb", yuvToRgb, {128, 2048, 998}, {1024, 8192, 3002}},
  };
}

} // namespace bench
