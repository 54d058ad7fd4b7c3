#include "runtime/refuse.h"
#include "runtime/texture_state.h"

#include <algorithm>
#include <cctype>

namespace ingot {
namespace {

using __ingot::texel_format;
using enum __ingot::texel_encoding;

struct Entry {
  PixelFormat format;
  std::string_view name;
  texel_format texels;
};

#define FORMAT(name, ...)                                                                                    \
  Entry {                                                                                                    \
    PixelFormat::name, #name, texel_format::make(__VA_ARGS__)                                                \
  }
#define FORMATS(suffix, encoding, bits)                                                                      \
  FORMAT(R##bits##suffix, encoding, bits, 0, 0, 0), FORMAT(RG##bits##suffix, encoding, bits, bits, 0, 0),    \
      FORMAT(RGBA##bits##suffix, encoding, bits, bits, bits, bits)

constexpr Entry entries[] = {
    FORMATS(Unorm, unorm, 8),
    FORMATS(Unorm_sRGB, srgb, 8),
    FORMATS(Snorm, snorm, 8),
    FORMATS(Uint, unsigned_integer, 8),
    FORMATS(Sint, signed_integer, 8),
    FORMATS(Unorm, unorm, 16),
    FORMATS(Snorm, snorm, 16),
    FORMATS(Uint, unsigned_integer, 16),
    FORMATS(Sint, signed_integer, 16),
    FORMATS(Float, floating, 16),
    FORMATS(Uint, unsigned_integer, 32),
    FORMATS(Sint, signed_integer, 32),
    FORMATS(Float, floating, 32),
    FORMAT(A8Unorm, unorm, 0, 0, 0, 8),
    FORMAT(BGRA8Unorm, unorm, 8, 8, 8, 8, true),
    FORMAT(BGRA8Unorm_sRGB, srgb, 8, 8, 8, 8, true),
    FORMAT(RGB10A2Unorm, unorm, 10, 10, 10, 2),
    FORMAT(RGB10A2Uint, unsigned_integer, 10, 10, 10, 2),
    FORMAT(BGR10A2Unorm, unorm, 10, 10, 10, 2, true),
    FORMAT(RG11B10Float, floating, 11, 11, 10, 0),
    FORMAT(Depth16Unorm, unorm, 16, 0, 0, 0),
    FORMAT(Depth32Float, floating, 32, 0, 0, 0),
};

#undef FORMATS
#undef FORMAT

const Entry& entryOf(PixelFormat format) {
  const Entry* found = std::ranges::find(entries, format, &Entry::format);
  if (found == std::end(entries))
    runtime::refuse("pixel format {} is not supported", static_cast<uint32_t>(format));
  return *found;
}

} // namespace

PixelFormat pixelFormatNamed(std::string_view name) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (const Entry& entry : entries) {
    if (std::ranges::equal(entry.name, name, {}, lower, lower))
      return entry.format;
  }
  runtime::refuse("there is no pixel format '{}'; names are Metal's, such as RGBA8Unorm or R32Float", name);
}

std::string_view nameOf(PixelFormat format) {
  return entryOf(format).name;
}

uint32_t bytesPerPixel(PixelFormat format) {
  return entryOf(format).texels.size();
}

texel_format runtime::texelFormat(PixelFormat format) {
  return entryOf(format).texels;
}

} // namespace ingot
