#include "matmul/problem.h"
#include "support/device_test.h"

#include <cmath>

namespace ingot::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using enum MatmulProblem::Order;

class Matmul : public DeviceTest {
protected:
  std::vector<std::byte> run(const MatmulProblem& problem) const {
    const auto upload = [&](const HostMatrices& host) {
      Matrices matrices = host.layout;
      matrices.buffer = buffer(host.bytes);
      return matrices;
    };
    const Matrices result = upload(problem.result);
    matmul(stream, result, upload(problem.left), upload(problem.right), problem.options);
    return read<std::byte>(result.buffer);
  }

  void expectRefusal(const Matrices& result, const Matrices& left, const Matrices& right,
                     const MatmulOptions& options, const char* message) const {
    EXPECT_THAT([&] { matmul(stream, result, left, right, options); }, throwsWith<ArgumentError>(message));
  }
};
INGOT_ON_EVERY_DEVICE(Matmul);

TEST_P(Matmul, MultipliesPackedRows) {
  const Buffer a = buffer<float>({1, 2, 3, 4, 5, 6}), b = buffer<float>({1, 0, 1, 0, 1, 1}),
               c = zeros<float>(4);
  matmul(stream, {c, 2, 2}, {a, 2, 3}, Matrices{b, 2, 3}.transposed());
  EXPECT_THAT(read<float>(c), ElementsAre(4, 5, 10, 11));
}

TEST_P(Matmul, IsRightForAnyShapeStridesAndType) {
  std::mt19937 random(3);
  for (int round = 0; round < 300 && !HasFailure(); ++round) {
    const auto problem = MatmulProblem::any(random, matmulTypes[round % 3]);
    problem.check(run(problem));
  }
}

TEST_P(Matmul, IsRightAcrossManyBlocks) {
  std::mt19937 random(4);
  for (const ScalarType type : matmulTypes) {
    const MatmulProblem problem(random, type, {790, 270, 530}, {Rows, Rows, Columns});
    problem.check(run(problem));
  }
}

TEST_P(Matmul, IsRightWhenReproducible) {
  std::mt19937 random(5);
  for (int round = 0; round < 60 && !HasFailure(); ++round) {
    auto problem = MatmulProblem::any(random, matmulTypes[round % 3]);
    problem.options.reproducible = true;
    problem.check(run(problem));
  }
}

TEST_P(Matmul, SumsInOrderWhenReproducible) {
  std::vector<float> a(1000), b(1000);
  float expected = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    a[i] = std::sin(float(i));
    b[i] = 1000 / float(i + 1);
    expected = std::fma(a[i], b[i], expected);
  }
  const Buffer c = zeros<float>(1);
  matmul(stream, {c, 1, 1}, {buffer(a), 1, 1000}, {buffer(b), 1000, 1}, {.reproducible = true});
  EXPECT_THAT(read<float>(c), ElementsAre(expected));
}

TEST_P(Matmul, KeepsEveryBitOfAFloat) {
  constexpr size_t n = 256;
  const float value = 1 + 0x1p-23f;
  std::vector<float> identity(n * n);
  for (size_t i = 0; i < n; ++i)
    identity[i * n + i] = 1;
  const Buffer c = zeros<float>(n * n);
  matmul(stream, {c, n, n}, {buffer(std::vector(n * n, value)), n, n}, {buffer(identity), n, n});
  EXPECT_THAT(read<float>(c), Each(value));
}

TEST_P(Matmul, RunsInOrderWithKernels) {
  const Kernel increment =
      kernel("kernel void increment(device float* x, uint i [[thread_position_in_grid]]) { x[i] += 1; }");
  constexpr size_t n = 200;
  const Buffer a = zeros<float>(n * n), c = zeros<float>(n * n);
  for (int round = 0; round < 3; ++round) {
    stream.launch(increment, n * n, a);
    matmul(stream, {c, n, n}, {a, n, n}, {a, n, n}, {.beta = 1});
    stream.launch(increment, n * n, c);
  }
  EXPECT_THAT(read<float>(c), Each(n * (1 + 4 + 9) + 3));
}

TEST_P(Matmul, OnlyScalesWithoutDepthOrAlpha) {
  const Buffer c = buffer<float>({1, 2}), nan = buffer<float>({NAN, NAN});
  matmul(stream, {c, 1, 2}, {{}, 1, 0}, {{}, 0, 2}, {.beta = 2});
  matmul(stream, {c, 1, 2}, {nan, 1, 1}, {nan, 1, 2}, {.alpha = 0, .beta = 3});
  matmul(stream, {c, 0, 2}, {nan, 0, 1}, {nan, 1, 2});
  matmul(stream, {c, 1, 2}, {nan, 1, 1}, {nan, 1, 2}, {.batchCount = 0});
  EXPECT_THAT(read<float>(c), ElementsAre(6, 12));
}

TEST_P(Matmul, IsTimedLikeALaunch) {
  const Buffer a = zeros<float>(4), c = zeros<float>(4);
  stream.setTiming(true);
  matmul(stream, {c, 2, 2}, {a, 2, 2}, {a, 2, 2});
  EXPECT_THAT(stream.takeTimings(),
              ElementsAre(testing::Field(&LaunchTiming::kernel, testing::StartsWith("matmul"))));
}

TEST_P(Matmul, RefusesWhatCannotBeMultiplied) {
  const Buffer a = zeros<float>(6), b = zeros<float>(12), c = zeros<float>(8);
  expectRefusal({c, 2, 4}, {a, 2, 3}, {b, 4, 3}, {}, "needs 3 rows, but it is 4x3");
  expectRefusal({c, 4, 2}, {a, 2, 3}, {b, 3, 4}, {}, "the product is 2x4, but the result is 4x2");
  expectRefusal({c, 2, 4}, {a, 2, 3}, {b, 3, 4}, {.batchCount = 2}, "needs 64 bytes, but its buffer has 32");
  expectRefusal({c, 2, 4}, {a, 2, 3, uint64_t{1} << 62}, {b, 3, 4}, {}, "the left operand");
  expectRefusal({c, 2, 4, 3}, {a, 2, 3}, {b, 3, 4}, {}, "the result overlaps itself");
  expectRefusal({b, 2, 4}, {a, 2, 3}, {b, 3, 4}, {}, "the result and the right operand overlap by 32 bytes");
  expectRefusal({c.slice(1, 8), 1, 1}, {a, 1, 1}, {b, 1, 1}, {}, "must start at a multiple of 4 bytes");
  expectRefusal({c, 2, 4}, {a, 2, 3}, {b, 3, 4}, {.type = ScalarType::Int}, "Float, Half or BFloat");
  expectRefusal({c, 2, 4}, {{}, 2, 3}, {b, 3, 4}, {}, "null handle");
}

} // namespace
} // namespace ingot::test
