#include "textures/texture_test.h"

#include <cmath>

namespace ingot::test {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::FloatNear;
using testing::Pointwise;

class PixelFormats : public TextureTest {
protected:
  template <typename Channel, typename Stored>
  std::vector<Channel> decoded(const std::string& type, PixelFormat format,
                               const std::vector<Stored>& pixels) {
    const size_t count = pixels.size() * sizeof(Stored) / bytesPerPixel(format);
    const Buffer out = zeros<Channel>(4 * count);
    stream.launch(kernel(R"(
      kernel void decode(texture2d<T, access::read> in, device vec<T, 4>* out, uint i [[thread_position_in_grid]]) {
        out[i] = in.read(uint2(i, 0));
      })",
                         {.defines = {{"T", type}}}),
                  count, texture({format, count}, pixels), out);
    return read<Channel>(out);
  }

  template <typename Stored, typename Channel>
  std::vector<Stored> encoded(const std::string& type, PixelFormat format,
                              const std::vector<Channel>& colors) {
    const Texture out(device, {format, colors.size() / 4});
    stream.launch(kernel(R"(
      kernel void encode(device vec<T, 4>* in, texture2d<T, access::write> out, uint i [[thread_position_in_grid]]) {
        out.write(in[i], uint2(i, 0));
      })",
                         {.defines = {{"T", type}}}),
                  colors.size() / 4, buffer(colors), out);
    return read<Stored>(out.buffer());
  }
};
INGOT_ON_EVERY_DEVICE(PixelFormats);

TEST_P(PixelFormats, UnormCoversZeroToOneExactly) {
  const auto colors = decoded<float, uint8_t>("float", PixelFormat::RGBA8Unorm, {0, 51, 255, 128});
  EXPECT_THAT(colors, ElementsAre(0.0F, FloatNear(0.2F, 1e-7), 1.0F, FloatNear(128 / 255.0, 1e-7)));
  EXPECT_THAT((decoded<float, uint16_t>("float", PixelFormat::RG16Unorm, {65535, 0})),
              ElementsAre(1, 0, 0, 1));
}

TEST_P(PixelFormats, WritingRoundsAndSaturatesAndTurnsNaNToZero) {
  EXPECT_THAT((encoded<uint8_t, float>("float", PixelFormat::RGBA8Unorm, {-1, 0.5, 7, NAN})),
              ElementsAre(0, 128, 255, 0));
  EXPECT_THAT((encoded<int8_t, float>("float", PixelFormat::RGBA8Snorm, {-3, 0.25, 1, NAN})),
              ElementsAre(-127, 32, 127, 0));
  EXPECT_THAT((encoded<int16_t, int>("int", PixelFormat::RG16Sint, {-70000, 70000, 0, 0})),
              ElementsAre(-32768, 32767));
  EXPECT_THAT((encoded<uint8_t, uint32_t>("uint", PixelFormat::R8Uint, {300, 0, 0, 0, 7, 0, 0, 0})),
              ElementsAre(255, 7));
}

TEST_P(PixelFormats, MissingChannelsAreZeroAndMissingAlphaIsOne) {
  EXPECT_THAT((decoded<float, float>("float", PixelFormat::R32Float, {-2.5})), ElementsAre(-2.5, 0, 0, 1));
  EXPECT_THAT((decoded<float, uint8_t>("float", PixelFormat::A8Unorm, {255})), ElementsAre(0, 0, 0, 1));
  EXPECT_THAT((decoded<int, int8_t>("int", PixelFormat::RG8Sint, {-5, 6})), ElementsAre(-5, 6, 0, 1));
  EXPECT_THAT((decoded<float, int8_t>("float", PixelFormat::RG8Snorm, {-128, 127})),
              ElementsAre(-1, 1, 0, 1));
}

TEST_P(PixelFormats, BgraSwapsRedAndBlue) {
  EXPECT_THAT((decoded<float, uint8_t>("float", PixelFormat::BGRA8Unorm, {255, 0, 0, 0})),
              ElementsAre(0, 0, 1, 0));
  EXPECT_THAT((encoded<uint8_t, float>("float", PixelFormat::BGRA8Unorm, {1, 0, 0, 0})),
              ElementsAre(0, 0, 255, 0));
}

TEST_P(PixelFormats, SrgbIsLinearInTheKernelAndEveryCodeSurvives) {
  std::vector<uint8_t> codes;
  std::vector<float> linear;
  for (int code = 0; code < 256; ++code) {
    const double value = code / 255.0;
    codes.insert(codes.end(), 4, code);
    linear.insert(linear.end(), 3, value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4));
    linear.push_back(value);
  }
  EXPECT_THAT(decoded<float>("float", PixelFormat::RGBA8Unorm_sRGB, codes),
              Pointwise(FloatNear(1e-6), linear));
  EXPECT_THAT(encoded<uint8_t>("float", PixelFormat::RGBA8Unorm_sRGB, linear), ElementsAreArray(codes));
}

TEST_P(PixelFormats, PackedAndWideFormatsHaveMetalsLayout) {
  EXPECT_THAT((encoded<uint32_t, float>("float", PixelFormat::RGB10A2Unorm, {1, 0, 1, 1 / 3.0})),
              ElementsAre(0x7FF003FF));
  // 1.0 has exponent 15 and 0.5 exponent 14, above mantissas of 6, 6 and 5 bits.
  const uint32_t small = 15U << 6 | (14U << 6) << 11 | (15U << 5 | 16) << 22;
  EXPECT_THAT((decoded<float, uint32_t>("float", PixelFormat::RG11B10Float, {small})),
              ElementsAre(1, 0.5, 1.5, 1));
  EXPECT_THAT((encoded<uint32_t, float>("float", PixelFormat::RG11B10Float, {1, 0.5, 1.5, 0})),
              ElementsAre(small));
  EXPECT_THAT((encoded<uint16_t, float>("float", PixelFormat::RGBA16Float, {1, -2, 0, INFINITY})),
              ElementsAre(0x3C00, 0xC000, 0, 0x7C00));
  EXPECT_THAT((decoded<uint32_t, uint32_t>("uint", PixelFormat::RGBA32Uint, {1, 2, 3, 0xFFFFFFFF})),
              ElementsAre(1, 2, 3, 0xFFFFFFFF));
}

} // namespace
} // namespace ingot::test
