#pragma once

#include <ingot/buffer.h>
#include <ingot/size.h>

#include <limits>

namespace ingot {

/// With the names and numbers of MTLPixelFormat.
enum class PixelFormat : uint32_t {
  A8Unorm = 1,
  R8Unorm = 10,
  R8Unorm_sRGB,
  R8Snorm,
  R8Uint,
  R8Sint,
  R16Unorm = 20,
  R16Snorm = 22,
  R16Uint,
  R16Sint,
  R16Float,
  RG8Unorm = 30,
  RG8Unorm_sRGB,
  RG8Snorm,
  RG8Uint,
  RG8Sint,
  R32Uint = 53,
  R32Sint,
  R32Float,
  RG16Unorm = 60,
  RG16Snorm = 62,
  RG16Uint,
  RG16Sint,
  RG16Float,
  RGBA8Unorm = 70,
  RGBA8Unorm_sRGB,
  RGBA8Snorm,
  RGBA8Uint,
  RGBA8Sint,
  BGRA8Unorm = 80,
  BGRA8Unorm_sRGB,
  RGB10A2Unorm = 90,
  RGB10A2Uint,
  RG11B10Float,
  BGR10A2Unorm = 94,
  RG32Uint = 103,
  RG32Sint,
  RG32Float,
  RGBA16Unorm = 110,
  RGBA16Snorm = 112,
  RGBA16Uint,
  RGBA16Sint,
  RGBA16Float,
  RGBA32Uint = 123,
  RGBA32Sint,
  RGBA32Float,
  Depth16Unorm = 250,
  Depth32Float = 252,
};

/// By the enumerator's name, in any case: "rgba8unorm".
INGOT_API PixelFormat pixelFormatNamed(std::string_view name);
INGOT_API std::string_view nameOf(PixelFormat format);
INGOT_API uint32_t bytesPerPixel(PixelFormat format);

/// With the numbers of MTLTextureType.
enum class TextureType : uint32_t {
  Type1D,
  Type1DArray,
  Type2D,
  Type2DArray,
  Cube = 5,
  CubeArray,
  Type3D,
  Buffer = 9
};

/// By MSL's name for it, such as "texture2d_array" or "depth2d"; what follows a `<` is ignored.
INGOT_API TextureType textureTypeNamed(std::string_view name);

struct TextureDescriptor {
  PixelFormat format = PixelFormat::RGBA8Unorm;
  Size size;
  TextureType type = TextureType::Type2D;
  /// Of an array.
  uint32_t layers = 1;
  uint32_t mipLevels = 1;
};

/// Pixels in a buffer: mip level after mip level, each with its layers, cube faces or slices, row by row.
class INGOT_API Texture {
public:
  Texture() = default;
  /// Filled with zeros.
  Texture(const Device& device, const TextureDescriptor& descriptor, Storage storage = Storage::Shared);
  /// Over pixels that exist, without a copy. By default there are no gaps between rows.
  Texture(const Buffer& pixels, const TextureDescriptor& descriptor, uint64_t bytesPerRow = 0);

  const TextureDescriptor& descriptor() const;
  const Buffer& buffer() const;

  Size size(uint32_t level = 0) const;
  uint64_t bytesPerRow(uint32_t level = 0) const;
  /// The part of buffer() that holds one mip level.
  Buffer level(uint32_t level) const;

  /// What stands for the texture in a struct (see Argument::asResource), as Metal's gpuResourceID.
  uint64_t resourceId() const;

  explicit operator bool() const { return state_ != nullptr; }

private:
  friend runtime::Access;

  std::shared_ptr<runtime::TextureState> state_;
};

/// The enumerators are MSL's.
struct Sampler {
  enum class Filter { Nearest, Linear };
  enum class MipFilter { None, Nearest, Linear };
  enum class Address { ClampToEdge, ClampToZero, ClampToBorder, Repeat, MirroredRepeat };
  enum class Border { TransparentBlack, OpaqueBlack, OpaqueWhite };
  enum class Compare { Never, Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual, Always };

  Sampler() = default;
  explicit Sampler(Filter filter, Address mode = Address::ClampToEdge)
      : magFilter(filter), minFilter(filter), address{mode, mode, mode} {}

  /// What stands for the sampler in a struct, as Metal's gpuResourceID.
  INGOT_API uint64_t resourceId() const;

  Filter magFilter = Filter::Nearest;
  Filter minFilter = Filter::Nearest;
  MipFilter mipFilter = MipFilter::None;
  Address address[3] = {};
  Border border = Border::TransparentBlack;
  Compare compare = Compare::Never;
  bool normalizedCoordinates = true;
  float lodMin = 0;
  float lodMax = std::numeric_limits<float>::max();
};

} // namespace ingot
