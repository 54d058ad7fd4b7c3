// Image files: OpenEXR, PFM and PNG.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace ingot::cli {

struct Picture {
  static constexpr int64_t channels = 4;

  /// Opaque black.
  Picture(int64_t width, int64_t height) : width(width), height(height) {
    constexpr int64_t mostPixels = 1 << 28;
    if (width < 1 || height < 1 || width > mostPixels / height)
      throw std::runtime_error("a picture may have from 1 to " + std::to_string(mostPixels) +
                               " pixels, but this one is " + std::to_string(width) + " x " +
                               std::to_string(height));
    values.resize(width * height * channels);
    for (size_t alpha = 3; alpha < values.size(); alpha += channels)
      values[alpha] = 1;
  }

  int64_t width;
  int64_t height;
  /// Red, green, blue and alpha, from the top row down.
  std::vector<float> values;
  bool hasAlpha = false;
  /// From OpenEXR: the left and top of the data, then the four bounds of the display window.
  std::optional<std::array<int, 6>> frame;
};

/// What the integers of a PNG stand for.
enum class Content { Colors, Directions };

/// Linear values. The format is told from the file's first bytes.
Picture loadPicture(const std::string& path, Content content);
/// Refuses a name that ends in no known format.
void checkPictureName(const std::string& path);
void savePicture(const std::string& path, const Picture& picture);

/// These throw std::exception for a damaged file.
struct PictureFormat {
  Picture (*decode)(const std::string& bytes);
  std::string (*encode)(const Picture& picture);
};

extern const PictureFormat pfmFormat;

} // namespace ingot::cli
