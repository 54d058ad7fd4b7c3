#pragma once

#include <ingot/stream.h>

namespace ingot {

/// A batch of matrices in a buffer. Element (row, column) of matrix `index` is element
/// `offset + index * batchStride + row * rowStride + column * columnStride` of the buffer.
struct Matrices {
  Buffer buffer;
  uint64_t rows = 0;
  uint64_t columns = 0;
  uint64_t rowStride = columns;
  uint64_t columnStride = 1;
  /// 0 gives every product of the batch the same matrix.
  uint64_t batchStride = rows * rowStride;
  uint64_t offset = 0;

  Matrices transposed() const {
    return {buffer, columns, rows, columnStride, rowStride, batchStride, offset};
  }
};

struct MatmulOptions {
  /// Of all three operands: Float, Half or BFloat. Sums are always formed in full single precision.
  ScalarType type = ScalarType::Float;
  uint64_t batchCount = 1;
  float alpha = 1;
  /// If it is 0, the result's old values are not read.
  float beta = 0;
  /// Sums in the order of the index, so that every device gives the same bits. It is slower.
  bool reproducible = false;
};

/// Puts `result = alpha * left * right + beta * result` on the stream, for each matrix of the batch:
///
///     matmul(stream, {c, m, n}, {a, m, k}, Matrices{b, n, k}.transposed());
///
/// Throws ArgumentError, and runs nothing, if the shapes disagree, an operand does not fit in its buffer, or
/// the result overlaps itself or an input. It is fastest when each operand has a stride of 1.
INGOT_API void matmul(const Stream& stream, const Matrices& result, const Matrices& left,
                      const Matrices& right, const MatmulOptions& options = {});

} // namespace ingot
