// The innermost loops of the matrix product. micro_kernels.cpp is compiled once for each instruction set.
#pragma once

#include <cstddef>

namespace ingot::cpu {

/// `result = alpha * left * right + beta * result` for a piece small enough to be summed in registers.
/// Strides are in elements.
struct Tile {
  float* result;
  size_t resultStride;
  const float* left;
  size_t leftStride;
  const float* right;
  size_t rightStride;
  size_t columns;
  size_t depth;
  float alpha;
  float beta;
};

/// Elements of any type, anywhere in memory.
struct Block {
  void* data;
  size_t rows;
  size_t columns;
  size_t rowStride;
  size_t columnStride;
};

struct Conversions {
  /// Copies a block into rows of floats that are `stride` apart.
  void (*pack)(float* destination, size_t stride, const Block& source);
  /// The way back: `destination = source + beta * destination`.
  void (*unpack)(const Block& destination, float beta, const float* source, size_t stride);
};

struct MicroKernels {
  using Kernel = void (*)(const Tile&);
  static constexpr size_t tileRows = 6;
  static constexpr size_t maxTileVectors = 4;
  static constexpr size_t maxDotRows = 4;

  /// Floats in a vector, and the most columns in a tile.
  size_t width;
  size_t tileColumns;
  /// By rows - 1 and vectors - 1. The rows of `right` are contiguous.
  Kernel tile[tileRows][maxTileVectors];
  /// By rows - 1, for any number of columns. The columns of `right` are contiguous.
  Kernel dot[maxDotRows];
  Conversions floats, halves, bfloats;
};

extern const MicroKernels baselineKernels;
#ifdef __x86_64__
extern const MicroKernels avx2Kernels, avx512Kernels;
#endif

} // namespace ingot::cpu
