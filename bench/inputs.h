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

} // namespace bench
