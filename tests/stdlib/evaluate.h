// Runs many expressions of MSL in one kernel, since compiling is what takes the time.
#pragma once

#include <ingot/ingot.h>

#include <array>
#include <string>
#include <vector>

namespace ingot::test {

/// Statements and expressions over `x`, `y` and `z`, which are the `i`th operands.
struct Expressions {
  /// The type of the operands in their buffer, and in the expressions.
  std::string stored, operand;
  /// The type to which each value is converted.
  std::string result;
  std::vector<std::string> values;
  std::string prelude;
  /// The threads for which it is false take no part, and their results are zero.
  std::string condition = "true";
  bool fastMath = false;
};

/// The results of the first expression, then those of the second, and so on.
Buffer evaluate(const Device& device, const Expressions& expressions, const Buffer& operands, uint64_t count,
                uint64_t resultSize);

/// For each expression, its result for each of `operands`.
template <typename Result, typename Operand>
std::vector<std::vector<Result>> evaluate(const Device& device, const Expressions& expressions,
                                          const std::vector<std::array<Operand, 3>>& operands) {
  const std::vector<Result> all =
      evaluate(device, expressions, Buffer::copyOf(device, operands), operands.size(), sizeof(Result))
          .template read<Result>();
  std::vector<std::vector<Result>> rows;
  for (auto row = all.begin(); row != all.end(); row += operands.size())
    rows.emplace_back(row, row + operands.size());
  return rows;
}

struct Example {
  /// A scalar, vector or matrix.
  std::string expression;
  /// Its components, column by column.
  std::vector<double> expected;
  double tolerance = 0;
};

/// The examples may use what `prelude` declares. Both may use `float4 v`, which the compiler does not know to
/// be (1, 2, 3, 4), and `device float4* memory`.
void expectValues(const Device& device, const std::string& prelude, const std::vector<Example>& examples,
                  const std::string& declarations = "");

} // namespace ingot::test
