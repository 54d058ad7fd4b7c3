#pragma once

#include "compiler/random_kernels/reference.h"

namespace ingot::test::host {

/// A pointer into a buffer, outside which a load gives zero.
template <typename T>
struct Input {
  T operator[](int64_t index) const {
    return static_cast<uint64_t>(offset + index) < values->size() ? (*values)[offset + index] : 0;
  }
  Input operator+(int64_t distance) const { return {values, offset + distance}; }
  void operator+=(int64_t distance) { offset += distance; }

  const std::vector<T>* values;
  int64_t offset = 0;
};

#define KERNEL_PARAMETERS                                                                                    \
  Input<uint32_t> in, Input<uint8_t> inBytes, const uint32_t *uniforms, uint32_t *rows, uint32_t *columns,   \
      uint16_t *shorts, uint32_t *counters, Triple grid, Triple position, Triple group, Triple local,        \
      Triple size, uint32_t index, uint32_t lane

struct RandomKernel {
  unsigned seed;
  const char* body;
  void (*run)(KERNEL_PARAMETERS);
};

extern const std::vector<RandomKernel> randomKernels;

} // namespace ingot::test::host
