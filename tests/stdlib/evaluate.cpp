#include "stdlib/evaluate.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace ingot::test {

Buffer evaluate(const Device& device, const Expressions& expressions, const Buffer& operands, uint64_t count,
                uint64_t resultSize) {
  constexpr std::string_view source = R"(
    #include <metal_stdlib>
    using namespace metal;
    kernel void evaluate(device {2}* results, const device {0}* operands, uint i [[thread_position_in_grid]]) {{
      using T = {1};
      T x = T(operands[3 * i]), y = T(operands[3 * i + 1]), z = T(operands[3 * i + 2]);
      {3}
      if ({4}) {{
        {5}
      }}
    }})";
  std::string stores;
  for (size_t row = 0; row < expressions.values.size(); ++row)
    stores +=
        fmt::format("results[{} + i] = {}({});\n", row * count, expressions.result, expressions.values[row]);
  const Library library = Library::fromTemplate(device, source,
                                                {expressions.stored, expressions.operand, expressions.result,
                                                 expressions.prelude, expressions.condition, stores},
                                                {.fastMath = expressions.fastMath});

  Buffer results(device, expressions.values.size() * count * resultSize);
  device.stream().launch(library.kernel("evaluate"), Grid::threads(count, 64), results, operands);
  device.stream().wait();
  return results;
}

void expectValues(const Device& device, const std::string& prelude, const std::vector<Example>& examples,
                  const std::string& declarations) {
  constexpr size_t slotSize = 17;
  constexpr std::string_view source = R"(
    #include <metal_stdlib>
    using namespace metal;
    template <typename T> void put(device float* slot, T value) {{
      slot[0] = 1;
      slot[1] = value;
    }}
    template <typename T, int N> void put(device float* slot, vec<T, N> value) {{
      slot[0] = N;
      for (int i = 0; i < N; ++i)
        slot[1 + i] = value[i];
    }}
    template <typename T, int Cols, int Rows> void put(device float* slot, matrix<T, Cols, Rows> value) {{
      slot[0] = Cols * Rows;
      for (int i = 0; i < Cols * Rows; ++i)
        slot[1 + i] = value[i / Rows][i % Rows];
    }}
    {0}
    kernel void examples(device float* slots, device float4* memory) {{
      const float4 v = memory[0];
      {1}
      {2}
    }})";
  std::string stores;
  for (size_t i = 0; i < examples.size(); ++i)
    stores += fmt::format("put(slots + {}, ({}));\n", i * slotSize, examples[i].expression);
  const Library library = Library::fromTemplate(device, source, {declarations, prelude, stores});

  const Buffer slots(device, examples.size() * slotSize * sizeof(float));
  device.stream().launch(library.kernel("examples"), 1, slots,
                         Buffer::copyOf(device, std::array<float, 64>{1, 2, 3, 4}));
  device.stream().wait();

  const std::vector<float> values = slots.read<float>();
  for (size_t i = 0; i < examples.size(); ++i) {
    const float* slot = &values[i * slotSize];
    const std::vector<double> actual(slot + 1, slot + 1 + static_cast<int>(slot[0]));
    EXPECT_THAT(actual, testing::Pointwise(testing::NanSensitiveDoubleNear(examples[i].tolerance),
                                           examples[i].expected))
        << examples[i].expression;
  }
}

} // namespace ingot::test
