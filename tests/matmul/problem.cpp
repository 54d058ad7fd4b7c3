#include "matmul/problem.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace ingot::test {
namespace {

using Order = MatmulProblem::Order;

size_t sizeOf(ScalarType type) {
  return type == ScalarType::Float ? 4 : 2;
}

std::vector<float> decode(const std::vector<std::byte>& bytes, ScalarType type) {
  std::vector<float> values(bytes.size() / sizeOf(type));
  for (size_t index = 0; index < values.size(); ++index) {
    uint32_t bits = 0;
    std::memcpy(&bits, &bytes[index * sizeOf(type)], sizeOf(type));
    values[index] = type == ScalarType::Half
                        ? float(std::bit_cast<_Float16>(uint16_t(bits)))
                        : std::bit_cast<float>(type == ScalarType::Float ? bits : bits << 16);
  }
  return values;
}

void encode(std::vector<std::byte>& bytes, size_t index, ScalarType type, float value) {
  const uint32_t bits = type == ScalarType::Half ? std::bit_cast<uint16_t>(_Float16(value))
                                                 : std::bit_cast<uint32_t>(value) >> (32 - 8 * sizeOf(type));
  std::memcpy(&bytes[index * sizeOf(type)], &bits, sizeOf(type));
}

size_t indexOf(const Matrices& layout, size_t batch, size_t row, size_t column) {
  return layout.offset + batch * layout.batchStride + row * layout.rowStride + column * layout.columnStride;
}

HostMatrices make(std::mt19937& random, const MatmulOptions& options, uint64_t rows, uint64_t columns,
                  Order order, bool isShared, bool hasValues) {
  const auto padding = [&] { return random() % 2 ? 0 : random() % 5; };
  Matrices layout{.rows = rows, .columns = columns, .offset = padding()};
  layout.columnStride = order == Order::Columns ? rows + padding() : order == Order::Rows ? 1 : 2;
  layout.rowStride = order == Order::Columns ? 1 : columns * layout.columnStride + padding();
  layout.batchStride =
      isShared ? 0 : std::max(rows * layout.rowStride, columns * layout.columnStride) + padding();

  const size_t count = indexOf(layout, options.batchCount - 1, rows - 1, columns - 1) + 1;
  HostMatrices matrices{layout, std::vector(count * sizeOf(options.type), std::byte{0xff})};
  std::uniform_real_distribution<float> value(-1, 1);
  for (size_t batch = 0; hasValues && batch < options.batchCount; ++batch)
    for (size_t row = 0; row < rows; ++row)
      for (size_t column = 0; column < columns; ++column)
        encode(matrices.bytes, indexOf(layout, batch, row, column), options.type, value(random));
  return matrices;
}

testing::Message describe(const HostMatrices& matrices) {
  const Matrices& layout = matrices.layout;
  return testing::Message() << layout.rows << "x" << layout.columns << " by " << layout.batchStride << ","
                            << layout.rowStride << "," << layout.columnStride;
}

} // namespace

MatmulProblem::MatmulProblem(std::mt19937& random, ScalarType type, Shape shape, std::array<Order, 3> orders)
    : options{type, shape.batchCount, random() % 2 ? 1.0f : -0.75f, random() % 2 ? 0.0f : 1.5f},
      result(make(random, options, shape.rows, shape.columns, orders[0], false, options.beta != 0)),
      left(make(random, options, shape.rows, shape.depth, orders[1], random() % 4 == 0, true)),
      right(make(random, options, shape.depth, shape.columns, orders[2], random() % 3 == 0, true)) {}

MatmulProblem MatmulProblem::any(std::mt19937& random, ScalarType type) {
  constexpr uint64_t sides[] = {1,  1,  2,  3,  4,  5,  7,   8,   13,  16,  17,
                                19, 32, 48, 63, 64, 65, 100, 257, 530, 800, 2100};
  const auto side = [&] { return sides[random() % std::size(sides)]; };
  const auto order = [&] {
    return random() % 8 == 0 ? Order::Scattered : random() % 3 ? Order::Rows : Order::Columns;
  };
  Shape shape{};
  do
    shape = {side(), side(), side(), random() % 2 ? 1 : random() % 6 + 1};
  while (shape.rows * shape.columns * shape.depth * shape.batchCount > 1'500'000);
  return {random, type, shape, {order(), order(), order()}};
}

void MatmulProblem::check(const std::vector<std::byte>& bytes) const {
  const ScalarType type = options.type;
  const std::vector<float> a = decode(left.bytes, type), b = decode(right.bytes, type),
                           c = decode(result.bytes, type);
  std::vector<float> actual = decode(bytes, type);
  const double rounding = type == ScalarType::Float ? 0x1p-24 : type == ScalarType::Half ? 0x1p-11 : 0x1p-8;
  const size_t depth = left.layout.columns;

  for (size_t batch = 0; batch < options.batchCount; ++batch) {
    for (size_t row = 0; row < result.layout.rows; ++row) {
      for (size_t column = 0; column < result.layout.columns; ++column) {
        const float* x = &a[indexOf(left.layout, batch, row, 0)];
        const float* y = &b[indexOf(right.layout, batch, 0, column)];
        double sum = 0;
        for (size_t step = 0; step < depth; ++step)
          sum += double(x[step * left.layout.columnStride]) * y[step * right.layout.rowStride];
        const size_t index = indexOf(result.layout, batch, row, column);
        const double expected = options.alpha * sum + (options.beta == 0 ? 0 : options.beta * c[index]);
        // Inputs cut to the 10 bits of tf32 would miss this by far.
        const double tolerance = 0x1p-22 * double(depth + 2) + rounding * std::abs(expected);
        if (!(std::abs(actual[index] - expected) <= tolerance))
          FAIL() << "element " << batch << "," << row << "," << column << " is " << actual[index] << ", not "
                 << expected << ", in " << options.batchCount << " of " << describe(result) << " = "
                 << describe(left) << " times " << describe(right) << " of type " << int(type);
        actual[index] = NAN;
      }
    }
  }
  EXPECT_TRUE(std::ranges::all_of(actual, [](float value) { return std::isnan(value); }))
      << "something was written between the elements of " << describe(result);
}

} // namespace ingot::test
