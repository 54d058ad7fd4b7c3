#include "devices/cpu/matmul/blocked_product.h"
#include "matmul/problem.h"

#include <gtest/gtest.h>

namespace ingot::test {
namespace {

std::vector<std::byte> multiply(const MatmulProblem& problem, unsigned threadCount,
                                const cpu::MicroKernels* kernels) {
  const MatmulOptions& options = problem.options;
  runtime::Product product{options.type,
                           problem.left.layout.rows,
                           problem.right.layout.columns,
                           problem.left.layout.columns,
                           options.batchCount,
                           options.alpha,
                           options.beta};
  const auto operandOf = [&](const HostMatrices& matrices) {
    const Matrices& layout = matrices.layout;
    const auto address = reinterpret_cast<uint64_t>(&matrices.bytes[layout.offset * product.elementSize()]);
    return runtime::Operand{{}, address, 0, layout.rowStride, layout.columnStride, layout.batchStride};
  };
  HostMatrices result = problem.result;
  product.result = operandOf(result);
  product.left = operandOf(problem.left);
  product.right = operandOf(problem.right);
  const cpu::BlockedProduct blocked(product, threadCount, kernels);
  for (uint64_t task = 0; task < blocked.taskCount(); ++task)
    blocked.run(task);
  return result.bytes;
}

TEST(CpuMatmul, IsRightWithEveryInstructionSetOfThisProcessor) {
  std::mt19937 random(1);
  for (const cpu::MicroKernels* kernels : cpu::supportedMicroKernels()) {
    SCOPED_TRACE(kernels->width);
    for (int round = 0; round < 300 && !HasFailure(); ++round) {
      const auto problem = MatmulProblem::any(random, matmulTypes[round % 2 ? 0 : round % 3]);
      problem.check(multiply(problem, 1 + random() % 16, kernels));
    }
  }
}

TEST(CpuMatmul, GivesTheSameBitsOnAnyNumberOfThreads) {
  std::mt19937 random(2);
  using enum MatmulProblem::Order;
  for (const MatmulProblem::Shape shape :
       {MatmulProblem::Shape{301, 333, 600}, {2, 1500, 700}, {11, 1500, 300}}) {
    for (const auto order : {Rows, Columns}) {
      const MatmulProblem problem(random, ScalarType::Float, shape, {Rows, Rows, order});
      EXPECT_TRUE(multiply(problem, 1, nullptr) == multiply(problem, 64, nullptr));
    }
  }
}

} // namespace
} // namespace ingot::test
