#include "denoise/random_weights.h"
#include "support/device_test.h"

#include <ingot/denoise_operations.h>

namespace ingot::test {
namespace {

using denoise::Convolution;
using denoise::ConvolutionOptions;
using denoise::paddedChannels;
using testing::ElementsAre;

struct Map {
  int64_t height, width, channels;
  std::vector<float> values = randomFloats(height * width * channels, -1, 1, channels);

  /// Zeros outside.
  const float* pixel(int64_t y, int64_t x) const {
    static const std::vector<float> zeros(128);
    return y < 0 || y >= height || x < 0 || x >= width ? zeros.data() : &values[(y * width + x) * channels];
  }
};

class Convolutions : public DeviceTest {
protected:
  Tensor upload(const Map& map, DType dtype) const {
    const Tensor padded =
        Tensor::zeros(device, DType::Float32, {map.height, map.width, paddedChannels(map.channels)});
    padded.slice(2, 0, map.channels)
        .copyFrom(Tensor::copyOf(device, {map.height, map.width, map.channels}, map.values), stream);
    return padded.to(dtype, stream);
  }

  /// Compares both algorithms with the definition.
  void check(ConvolutionOptions options, int64_t height, int64_t width) const {
    const int64_t grows = options.upsamples, side = options.pools ? 2 : 1;
    const Map first{height, width, options.channels},
        second{height << grows, width << grows, options.secondChannels};
    const int64_t inputs = first.channels + second.channels;
    const std::vector<float> weights = randomFloats(options.outputs * inputs * 9, -0.1f, 0.1f, 1);
    const std::vector<float> bias = randomFloats(options.outputs, -1, 1, 2);
    const auto convolved = [&](int64_t y, int64_t x, int64_t output) {
      double sum = bias[output];
      for (int64_t tap = 0; tap < 9; ++tap) {
        const float* weight = &weights[output * inputs * 9 + tap];
        const float* near = first.pixel((y + tap / 3 - 1) >> grows, (x + tap % 3 - 1) >> grows);
        const float* other = second.channels ? second.pixel(y + tap / 3 - 1, x + tap % 3 - 1) : nullptr;
        for (int64_t channel = 0; channel < inputs; ++channel)
          sum += weight[channel * 9] *
                 (channel < first.channels ? near[channel] : other[channel - first.channels]);
      }
      return options.hasRelu ? std::max(sum, 0.0) : sum;
    };
    const Shape shape{second.height / side, second.width / side, paddedChannels(options.outputs)};
    std::vector<double> expected;
    for (int64_t pixel = 0; pixel < shape[0] * shape[1]; ++pixel) {
      for (int64_t output = 0; output < shape[2]; ++output) {
        double largest = output < options.outputs ? -INFINITY : 0;
        for (int64_t part = 0; part < side * side && output < options.outputs; ++part)
          largest = std::max(largest, convolved(pixel / shape[1] * side + part / 2,
                                                pixel % shape[1] * side + part % 2, output));
        expected.push_back(largest);
      }
    }

    for (const auto& [dtype, tolerance] :
         {std::pair(DType::Float32, 5e-5), std::pair(DType::Float16, 5e-3)}) {
      options.dtype = dtype;
      const Tensor result = Tensor::empty(device, dtype, shape);
      result.fill(NAN, stream);
      Convolution(device, options, weights, bias)(stream, result, upload(first, dtype),
                                                  second.channels ? upload(second, dtype) : Tensor());
      const std::vector<float> values = result.read<float>(stream);
      for (size_t index = 0; index < values.size(); ++index)
        ASSERT_NEAR(values[index], expected[index], tolerance) << nameOf(dtype) << ", element " << index;
    }
  }
};
INGOT_ON_EVERY_DEVICE(Convolutions);

TEST_P(Convolutions, MatchTheDefinitionOnOddSizes) {
  check({.outputs = 35, .channels = 9, .hasRelu = false}, 13, 37);
  check({.outputs = 35, .channels = 9, .hasRelu = false}, 1, 1);
}

TEST_P(Convolutions, PoolTheirResults) {
  check({.outputs = 64, .channels = 32, .pools = true}, 19, 14);
}

TEST_P(Convolutions, ConcatenateTwoSources) {
  check({.outputs = 3, .channels = 48, .secondChannels = 20}, 9, 9);
}

TEST_P(Convolutions, UpsampleTheFirstSource) {
  check({.outputs = 32, .channels = 64, .secondChannels = 6, .upsamples = true}, 9, 17);
}

TEST_P(Convolutions, RefuseAMapOfTheWrongShape) {
  const Convolution convolution(device, {.outputs = 1, .channels = 1}, std::vector<float>(9), {0});
  const Tensor source = Tensor::zeros(device, DType::Float32, {4, 4, 16});
  EXPECT_THAT([&] { convolution(stream, Tensor::zeros(device, DType::Float32, {4, 5, 16}), source); },
              throwsWith<ArgumentError>("[4, 4, 16]", "[4, 5, 16]"));
  EXPECT_THAT([&] { convolution(stream, source, source); }, throwsWith<ArgumentError>("overlaps"));
}

TEST_P(Convolutions, PoolingAndUpsamplingAlsoStandAlone) {
  const Tensor source = Tensor::copyOf(device, {2, 4, 1}, std::vector<float>{1, 5, 2, 0, 3, 4, 7, 6});
  const Tensor pooled = Tensor::empty(device, DType::Float32, {1, 2, 1});
  denoise::pool(stream, pooled, source);
  denoise::upsample(stream, source, pooled);
  EXPECT_THAT(source.read<float>(stream), ElementsAre(5, 5, 7, 7, 5, 5, 7, 7));
}

} // namespace
} // namespace ingot::test
