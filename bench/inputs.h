// What the descriptions of the problems are made from.
#pragma once

#include "problem.h"

namespace bench {

/// A fixed sequence (SplitMix64), quick enough for inputs of hundreds of megabytes.
template <typename T, typename Convert>
Array<T> randomArray(size_t size, uint64_t seed, Convert convert) {
  Array<T> array(size);
  uint64_t state = seed << 48;
  for (T& element : array.elements()) {
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    element = convert(uint32_t(bits >> 32));
  }
  return array;
}

inline Array<float> floats(size_t size, uint64_t seed, float bound = 1) {
  return randomArray<float>(size, seed, [=](uint32_t bits) { return int32_t(bits) * 0x1p-31f * bound; });
}

template <typename T = uint32_t>
Array<T> integers(size_t size, uint64_t seed, uint64_t bound) {
  return randomArray<T>(size, seed, [=](uint32_t bits) { return T(bits * bound >> 32); });
}

template <typename Term>
double sum(size_t begin, size_t end, Term term) {
  double total = 0;
  for (size_t i = begin; i < end; ++i)
    total += term(i);
  return total;
}

inline uint32_t groupsOf(uint32_t size, uint32_t n) {
  return (n + size - 1) / size;
}

template <typename T, uint32_t tile, uint32_t threadsInX, uint32_t threadsInY = 1>
Problem product(uint32_t n) {
  auto convert = [](uint32_t bits) { return T(int32_t(bits) * 0x1p-31f); };
  auto a = randomArray<T>(n * n, 1, convert), b = randomArray<T>(n * n, 2, convert);
  auto expected = [=](size_t i) {
    return sum(0, n, [&](size_t k) { return double(float(a[i - i % n + k])) * float(b[k * n + i % n]); });
  };
  return {.outputs = n * n,
          .inputs = {a, b},
          .scalars = {n},
          .threadgroups = {groupsOf(tile, n), groupsOf(tile, n)},
          .threadgroupSize = {threadsInX, threadsInY},
          .expected = expected,
          .tolerance = 1e-3,
          .flops = 2.0 * n * n * n};
}

} // namespace bench
