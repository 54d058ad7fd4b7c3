// Products in the host's memory, and their results by the definition, in double precision.
#pragma once

#include <ingot/matmul.h>

#include <random>

namespace ingot::test {

/// Everything between the elements is NaN, so that reading or writing there shows.
struct HostMatrices {
  Matrices layout;
  std::vector<std::byte> bytes;
};

struct MatmulProblem {
  enum class Order { Rows, Columns, Scattered };
  struct Shape {
    uint64_t rows, columns, depth, batchCount = 1;
  };

  /// Chooses the values, padding, offsets, factors and broadcasting. `orders` are of result, left and right.
  MatmulProblem(std::mt19937& random, ScalarType type, Shape shape, std::array<Order, 3> orders);
  /// Chooses the rest too, with sides on and around the sizes at which the code changes its ways.
  static MatmulProblem any(std::mt19937& random, ScalarType type);

  /// Fails the test unless `actual` is the result, to within the rounding of single-precision sums.
  void check(const std::vector<std::byte>& actual) const;

  MatmulOptions options;
  HostMatrices result, left, right;
};

inline constexpr ScalarType matmulTypes[] = {ScalarType::Float, ScalarType::Half, ScalarType::BFloat};

} // namespace ingot::test
