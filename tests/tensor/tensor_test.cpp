#include "tensor/tensor_fixture.h"

#include <cmath>

namespace ingot::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(DTypes, PromoteAsInPyTorch) {
  EXPECT_EQ(promote(DType::UInt8, DType::Int8), DType::Int16);
  EXPECT_EQ(promote(DType::Int64, DType::Float16), DType::Float16);
  EXPECT_EQ(promote(DType::Float16, DType::BFloat16), DType::Float32);
  EXPECT_EQ(promote(DType::Complex32, DType::Float32), DType::Complex64);
}

TEST(DTypes, Float64IsRefusedWithAdvice) {
  EXPECT_THAT([] { dtypeNamed("float64"); }, throwsWith<ArgumentError>("float64", "float32"));
}

TEST(Scalars, KeepTheirTypeAndNarrowADouble) {
  EXPECT_EQ(Scalar(0.1).dtype(), DType::Float32);
  EXPECT_EQ(Scalar(int16_t{-3}).dtype(), DType::Int16);
  EXPECT_EQ(Scalar(int16_t{-3}).to(DType::Int64).toString(), "-3");
  EXPECT_EQ(*static_cast<const uint16_t*>(Scalar(1.5).to(DType::Float16).data()), 0x3e00);
  EXPECT_EQ(Scalar(std::complex(1.0, -2.0)).to(DType::Complex32).toString(), "1-2j");
}

TEST(Scalars, AnIntegerThatDoesNotFitIsRefused) {
  EXPECT_THAT([] { Scalar(300).to(DType::UInt8); }, throwsWith<ArgumentError>("300", "uint8"));
  EXPECT_THROW(Scalar(NAN).to(DType::Int32), ArgumentError);
}

TEST(Layouts, ReshapeFindsStridesWhereThereAreSome) {
  const Layout everyOtherRow = Layout::dense({4, 6}).slice(0, 0, {}, 2);
  EXPECT_THAT(everyOtherRow.reshape({2, 3, -1})->strides, ElementsAre(12, 2, 1));
  EXPECT_FALSE(everyOtherRow.reshape({12}));
}

TEST(Layouts, ChannelsLastPutsTheSecondAxisInnermost) {
  EXPECT_THAT(Layout::dense({2, 3, 4, 5}, MemoryFormat::ChannelsLast).strides, ElementsAre(60, 1, 15, 3));
}

class Tensors : public TensorTest {};
INGOT_ON_EVERY_DEVICE(Tensors);

TEST_P(Tensors, ViewsAreGatheredInRowMajorOrder) {
  const Tensor tensor = counting({2, 3});
  EXPECT_THAT(floats(tensor.transpose(0, 1)), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(floats(tensor.slice(1, {}, {}, -2)), ElementsAre(2, 0, 5, 3));
  EXPECT_THAT(floats(tensor.select(1, -1).expand({2, 2})), ElementsAre(2, 5, 2, 5));
}

TEST_P(Tensors, ACopyScattersThroughAViewAndConverts) {
  const Tensor tensor = Tensor::zeros(device, DType::Float32, {2, 3});
  tensor.slice(1, 1, {}).copyFrom(counting<int32_t>({2}), stream);
  tensor.select(1, 0).fill(7, stream);
  EXPECT_THAT(floats(tensor), ElementsAre(7, 0, 1, 7, 0, 1));
}

TEST_P(Tensors, ACopyOntoItsOwnSourceReadsTheOldValues) {
  const Tensor tensor = counting({100000});
  tensor.slice(0, 1, {}).copyFrom(tensor.slice(0, {}, -1), stream);
  const std::vector<float> values = floats(tensor);
  for (size_t index = 1; index < values.size(); ++index)
    ASSERT_EQ(values[index], index - 1);
}

TEST_P(Tensors, LargeTransposesHaveRaggedEdges) {
  const std::vector<float> values = floats(counting({3, 70, 45}).transpose(1, 2));
  for (size_t index = 0; index < values.size(); ++index)
    ASSERT_EQ(values[index], index / 3150 * 3150 + index % 70 * 45 + index / 70 % 45);
}

TEST_P(Tensors, MayHaveNoAxesOrNoElements) {
  EXPECT_EQ(counting({3}).select(0, 2).item(stream).toString(), "2");
  const Tensor empty =
      Tensor::empty(device, DType::Int8, {2, 0, 2}).transpose(0, 2).to(DType::Float32, stream);
  EXPECT_THAT(empty.shape(), ElementsAre(2, 0, 2));
  EXPECT_TRUE(floats(empty).empty());
}

TEST_P(Tensors, AStrideMayReachPastTwoToThe31) {
  constexpr int64_t far = (int64_t{1} << 31) + 5;
  const Buffer memory = Buffer::uninitialized(device, far + 1, Storage::Private);
  const Tensor ends(memory, DType::UInt8, {{2}, {far}});
  ends.copyFrom(Tensor::copyOf(device, {2}, std::vector<uint8_t>{3, 4}), stream);
  stream.wait();
  EXPECT_THAT(memory.slice(far, 1).read<uint8_t>(), ElementsAre(4));
  const Tensor table = offsetTable(stream, {ends});
  EXPECT_EQ(table.dtype(), DType::Int64);
  EXPECT_THAT(table.read<int64_t>(stream), ElementsAre(0, far));
}

TEST_P(Tensors, ALayoutOutsideTheBufferIsRefused) {
  EXPECT_THAT([&] { Tensor(Buffer(device, 20), DType::Float32, Layout::dense({2, 3})); },
              throwsWith<ArgumentError>("[2, 3]", "holds 5"));
  EXPECT_THROW(Tensor(Buffer(device, 20), DType::Float32, {{2}, {-1}}), ArgumentError);
  EXPECT_THROW(Tensor(Buffer(device, 20), DType::Float32, {{5}, {INT64_MAX / 2}}), ArgumentError);
}

TEST_P(Tensors, WritingThroughABroadcastIsRefused) {
  EXPECT_THAT([&] { counting({1}).expand({4}).copyFrom(counting({4}), stream); },
              throwsWith<ArgumentError>("share memory"));
}

TEST_P(Tensors, PrintTheirValuesOrTheirEdges) {
  EXPECT_EQ(counting<int32_t>({2, 2}).transpose(0, 1).toString(),
            "tensor([[0, 2],\n        [1, 3]], shape=[2, 2], dtype=int32, device=" + device.name() + ")");
  EXPECT_THAT(counting({5000}).toString(), HasSubstr("[0, 1, 2, ..., 4997, 4998, 4999]"));
}

TEST_P(Tensors, DLPackSharesMemoryThatOutlivesTheOriginal) {
  Tensor original = counting({2, 3});
  const Tensor shared = Tensor::fromDLPack(original.slice(1, {}, {}, -1).toDLPack());
  original.select(0, 0).fill(9, stream);
  original = {};
  EXPECT_THAT(floats(shared), ElementsAre(9, 9, 9, 5, 4, 3));
}

TEST_P(Tensors, AnOffsetTableLeadsAKernelToBroadcastElements) {
  const Tensor left = counting({2, 2}).transpose(0, 1), right = counting({3}).slice(0, 1, {});
  const Buffer sums = zeros<float>(4);
  stream.launch(kernel(R"(
    kernel void add(device float* sums, const device float* left, const device float* right,
                    const device packed_int2* offsets, uint i [[thread_position_in_grid]]) {
      sums[i] = left[offsets[i][0]] + right[offsets[i][1]];
    })"),
                4, sums, left.argument(), right.argument(), offsetTable(stream, {left, right}).argument());
  EXPECT_THAT(read<float>(sums), ElementsAre(1, 4, 2, 5));
}

TEST_P(Tensors, AnExpressionRunsOverBroadcastOperandsAndScalars) {
  const Elementwise axpy("a * x + y // a comment", {"a", "x", "y"});
  EXPECT_THAT(floats(axpy(stream, {Scalar(10.0), counting({2, 1}), counting({3})})),
              ElementsAre(0, 1, 2, 10, 11, 12));
}

TEST_P(Tensors, AnErrorInAnExpressionPointsIntoIt) {
  EXPECT_THAT([&] { Elementwise("x + z", {"x"})(stream, {counting({1})}); },
              throwsWith<CompileError>("expression:1:5", "'z'"));
  EXPECT_THAT([&] { Elementwise("1", {"x y"})(stream, {counting({1})}); },
              throwsWith<ArgumentError>("'x y'"));
}

} // namespace
} // namespace ingot::test
