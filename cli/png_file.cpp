#include "png_file.h"

#include "settings.h"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace ingot::cli {
namespace {

constexpr uint64_t mostPixels = 1 << 28;

std::string quantize(const std::string& floats) {
  std::string bytes(floats.size() / sizeof(float), 0);
  for (size_t i = 0; i < bytes.size(); ++i) {
    float value = 0;
    std::memcpy(&value, &floats[i * sizeof value], sizeof value);
    bytes[i] = char(value > 0 ? std::lround(std::min(value, 1.0f) * 255) : 0);
  }
  return bytes;
}

} // namespace

bool isPng(std::string_view bytes) {
  return bytes.starts_with("\x89PNG");
}

NpyArray parsePng(std::string_view bytes) {
  png_image image{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, void (*)(png_image*)> release(&image, png_image_free);
  if (!png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()))
    fail("{}", image.message);
  if (uint64_t{image.width} * image.height > mostPixels)
    fail("it has {} x {} pixels, and at most {} can be read", image.width, image.height, mostPixels);
  image.format = PNG_FORMAT_RGBA;
  // Otherwise libpng takes 16 bits that name no gamma for linear light, and brightens them.
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  NpyArray array{.kind = 'u', .shape = {image.height, image.width, 4}};
  array.data.resize(product(array.shape));
  if (!png_image_finish_read(&image, nullptr, array.data.data(), 0, nullptr))
    fail("{}", image.message);
  return array;
}

std::string formatPng(const NpyArray& array) {
  const std::vector<uint64_t>& shape = array.shape;
  const uint64_t channels = shape.size() == 2 ? 1 : shape.size() == 3 ? shape[2] : 0;
  if (channels < 1 || channels > 4 || array.data.empty() || shape[0] * shape[1] > mostPixels)
    fail("a PNG needs rows of pixels with 1 to 4 channels, but the shape is ({})", fmt::join(shape, ", "));
  const bool isFloat = array.kind == 'f' && array.itemSize == sizeof(float);
  if (!isFloat && (array.kind != 'u' || array.itemSize != 1))
    fail("a PNG needs uchar or float, but the type is NumPy's {}{}", array.kind, array.itemSize);
  const std::string pixels = isFloat ? quantize(array.data) : array.data;

  constexpr png_uint_32 formats[] = {PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB, PNG_FORMAT_RGBA};
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = uint32_t(shape[1]),
                  .height = uint32_t(shape[0]),
                  .format = formats[channels - 1]};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, 0);
  if (!png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, nullptr))
    fail("{}", image.message);
  bytes.resize(size);
  return bytes;
}

} // namespace ingot::cli
