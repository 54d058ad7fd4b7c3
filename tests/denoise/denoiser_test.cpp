// tests/python/test_denoiser.py compares whole networks with a model in PyTorch.
#include "denoise/random_weights.h"
#include "support/device_test.h"

#include <ingot/denoiser.h>

#include <algorithm>

namespace ingot::test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;

class Denoisers : public DeviceTest {
protected:
  Tensor image(int64_t height, int64_t width) const {
    return Tensor::copyOf(device, {height, width, 3}, randomFloats(height * width * 3, 0, 2, 1));
  }

  std::vector<float> denoised(const Denoiser& denoiser, const Tensor& color,
                              const DenoiseOptions& options = {}) const {
    const Tensor output = Tensor::empty(device, DType::Float32, color.shape());
    denoiser.run(stream, output, {color}, options);
    return output.read<float>(stream);
  }

  /// As the refusal of a limit of 0 says.
  uint64_t leastMemory(const Denoiser& denoiser, const Tensor& color) const try {
    denoised(denoiser, color, {.maxMemory = 0});
    return 0;
  } catch (const ArgumentError& error) {
    return std::stoull(std::strstr(error.what(), "at least ") + 9);
  }

  static void expectClose(const std::vector<float>& values, const std::vector<float>& expected,
                          float tolerance) {
    ASSERT_GT(*std::ranges::max_element(expected), 0.01f);
    for (size_t index = 0; index < values.size(); ++index)
      ASSERT_NEAR(values[index], expected[index], tolerance * (expected[index] + 0.01f))
          << "element " << index;
  }

  const std::string weights = randomWeights(3);
};
INGOT_ON_EVERY_DEVICE(Denoisers);

TEST_P(Denoisers, TilesChangeNoPixelAndStayUnderTheLimit) {
  const Denoiser denoiser(device, weights);
  const Tensor color = image(330, 371);
  const std::vector<float> whole = denoised(denoiser, color);

  // In place, which takes a second image.
  const uint64_t limit = leastMemory(denoiser, color) + color.buffer().size() * 9 / 8 + 1024;
  const uint64_t before = device.memoryUsage().active;
  int reports = 0;
  denoiser.run(stream, color, {color}, {.maxMemory = limit, .progress = [&](double) {
                                          EXPECT_LE(device.memoryUsage().active - before, limit);
                                          return ++reports;
                                        }});
  EXPECT_GT(reports, 4 * 16);
  expectClose(color.read<float>(stream), whole, 1e-4f);
}

TEST_P(Denoisers, HalvesComeCloseToFloats) {
  const Tensor color = image(21, 35);
  expectClose(denoised({device, weights, DType::Float16}, color),
              denoised({device, weights, DType::Float32}, color), 5e-2f);
}

TEST_P(Denoisers, ProgressRisesFromZeroToOne) {
  std::vector<double> fractions;
  denoised({device, weights}, image(1, 1),
           {.progress = [&](double done) { return fractions.push_back(done), true; }});
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_EQ(fractions.front(), 0);
  EXPECT_EQ(fractions.back(), 1);
}

TEST_P(Denoisers, CancellingInPlaceKeepsTheInput) {
  const Tensor color = image(5, 7);
  const std::vector<float> before = color.read<float>(stream);
  EXPECT_THROW(Denoiser(device, weights)
                   .run(stream, color, {color}, {.progress = [](double done) { return done < 0.9; }}),
               Interrupted);
  EXPECT_EQ(color.read<float>(stream), before);
}

TEST_P(Denoisers, ExposureIgnoresBlackBinsAndBadPixels) {
  const Tensor color = Tensor::zeros(device, DType::Float32, {16, 64, 3});
  color.slice(1, 0, 16).fill(1, stream);
  color.slice(1, 16, 32).fill(4, stream);
  color.slice(1, 32, 40).fill(NAN, stream);
  color.slice(1, 40, 48).fill(-5, stream);
  EXPECT_THAT(denoise::autoexposure(stream, color).read<float>(stream),
              ElementsAre(FloatNear(0.18f / 2, 1e-6f)));
}

TEST_P(Denoisers, ImagesThatDoNotSuitAreRefused) {
  const Denoiser denoiser(device, randomWeights(6));
  const Tensor color = image(4, 6);
  EXPECT_THAT([&] { denoiser.run(stream, color, {color}); },
              throwsWith<ArgumentError>("take color and albedo, but got color"));
  EXPECT_THAT(([&] { denoiser.run(stream, color, {color, image(4, 7)}); }),
              throwsWith<ArgumentError>("albedo", "6 x 4", "7 x 4"));
}

TEST_P(Denoisers, DamagedWeightsAreRefused) {
  const auto load = [&](const std::string& bytes) { return [=, this] { Denoiser(device, bytes); }; };
  const auto replaced = [&](size_t position, const std::string& text) {
    return std::string(weights).replace(position, text.size(), text);
  };
  EXPECT_THAT(load(""), throwsWith<ArgumentError>("not a .tza file"));
  EXPECT_THAT(load(replaced(2, "\x03")), throwsWith<ArgumentError>("version 3"));
  EXPECT_THAT(load(replaced(12, "\xff\xff\xff\xff")), throwsWith<ArgumentError>("enc_conv0.weight", "nan"));
  EXPECT_THAT(load(replaced(weights.find("enc_conv1.bias"), "x")),
              throwsWith<ArgumentError>("lack", "enc_conv1.bias"));
  for (size_t size = 2; size < weights.size(); size += 997)
    EXPECT_THAT(load(weights.substr(0, size)), throwsWith<ArgumentError>("cut short"));
}

} // namespace
} // namespace ingot::test
