#include "objects.h"

#include <fmt/format.h>

#include <bit>

using namespace ingot::mtl;

namespace ingot::mtl {
namespace {

TextureDescriptor translate(const MTL::TextureDescriptor& descriptor) {
  const auto narrow = [](NS::UInteger value) {
    return static_cast<uint32_t>(std::min<NS::UInteger>(value, UINT32_MAX));
  };
  return {static_cast<PixelFormat>(descriptor.pixelFormat()),
          {descriptor.width(), descriptor.height(), descriptor.depth()},
          static_cast<TextureType>(descriptor.textureType()),
          narrow(descriptor.arrayLength()),
          narrow(descriptor.mipmapLevelCount())};
}

Sampler translate(const MTL::SamplerDescriptor& descriptor) {
  using enum Sampler::Address;
  using enum Sampler::Compare;
  const std::array modes{ClampToEdge, ClampToEdge, Repeat, MirroredRepeat, ClampToZero, ClampToBorder};
  const std::array comparisons{Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always};
  Sampler sampler;
  sampler.minFilter = static_cast<Sampler::Filter>(descriptor.minFilter());
  sampler.magFilter = static_cast<Sampler::Filter>(descriptor.magFilter());
  sampler.mipFilter = static_cast<Sampler::MipFilter>(descriptor.mipFilter());
  sampler.address[0] = modes.at(descriptor.sAddressMode());
  sampler.address[1] = modes.at(descriptor.tAddressMode());
  sampler.address[2] = modes.at(descriptor.rAddressMode());
  sampler.border = static_cast<Sampler::Border>(descriptor.borderColor());
  sampler.compare = comparisons.at(descriptor.compareFunction());
  sampler.normalizedCoordinates = descriptor.normalizedCoordinates();
  sampler.lodMin = descriptor.lodMinClamp();
  sampler.lodMax = descriptor.lodMaxClamp();
  return sampler;
}

} // namespace

std::vector<Buffer> Implementation<MTL::Texture>::rows(MTL::Origin origin, MTL::Size size, NS::UInteger level,
                                                       NS::UInteger slice) const {
  const Size limit = texture.size(level);
  if (origin.x + size.width > limit.x || origin.y + size.height > limit.y || origin.z + size.depth > limit.z)
    throw ArgumentError(fmt::format(
        "a region of {} x {} x {} at ({}, {}, {}) is outside a mip level of {} x {} x {}", size.width,
        size.height, size.depth, origin.x, origin.y, origin.z, limit.x, limit.y, limit.z));
  const Buffer pixels = texture.level(level);
  const uint64_t pixelSize = bytesPerPixel(texture.descriptor().format);
  std::vector<Buffer> result;
  for (uint64_t z = origin.z; z < origin.z + size.depth; ++z) {
    for (uint64_t y = origin.y; y < origin.y + size.height; ++y) {
      const uint64_t row = (slice * limit.z + z) * limit.y + y;
      result.push_back(
          pixels.slice(row * texture.bytesPerRow(level) + origin.x * pixelSize, size.width * pixelSize));
    }
  }
  return result;
}

} // namespace ingot::mtl

namespace MTL {

TextureDescriptor* TextureDescriptor::texture2DDescriptor(PixelFormat format, NS::UInteger width,
                                                          NS::UInteger height, bool mipmapped) {
  TextureDescriptor* descriptor = alloc()->autorelease();
  descriptor->setPixelFormat(format);
  descriptor->setWidth(width);
  descriptor->setHeight(height);
  descriptor->setMipmapLevelCount(mipmapped ? std::bit_width(std::max(width, height)) : 1);
  return descriptor;
}

TextureDescriptor* TextureDescriptor::textureCubeDescriptor(PixelFormat format, NS::UInteger size,
                                                            bool mipmapped) {
  TextureDescriptor* descriptor = texture2DDescriptor(format, size, size, mipmapped);
  descriptor->setTextureType(TextureTypeCube);
  return descriptor;
}

TextureDescriptor* TextureDescriptor::textureBufferDescriptor(PixelFormat format, NS::UInteger width,
                                                              ResourceOptions options, TextureUsage usage) {
  TextureDescriptor* descriptor = texture2DDescriptor(format, width, 1, false);
  descriptor->setTextureType(TextureTypeTextureBuffer);
  descriptor->setResourceOptions(options);
  descriptor->setUsage(usage);
  return descriptor;
}

Texture* Device::newTexture(const TextureDescriptor* descriptor) {
  return attempt(nullptr, [&] {
    return new Implementation<Texture>(
        this, *descriptor,
        {of(this).device, translate(*descriptor), storageOf(descriptor->resourceOptions())});
  });
}

Texture* Buffer::newTexture(const TextureDescriptor* descriptor, NS::UInteger offset,
                            NS::UInteger bytesPerRow) {
  return attempt(nullptr, [&] {
    const ingot::Buffer pixels = of(this).buffer.slice(offset, length() - std::min(offset, length()));
    return new Implementation<Texture>(device(), *descriptor, {pixels, translate(*descriptor), bytesPerRow});
  });
}

// The largest pixel's size, so that any format's rows can start there.
NS::UInteger Device::minimumLinearTextureAlignmentForPixelFormat(PixelFormat) {
  return 16;
}

TextureType Texture::textureType() const {
  return static_cast<TextureType>(of(this).texture.descriptor().type);
}
PixelFormat Texture::pixelFormat() const {
  return static_cast<PixelFormat>(of(this).texture.descriptor().format);
}
NS::UInteger Texture::width() const {
  return of(this).texture.size().x;
}
NS::UInteger Texture::height() const {
  return of(this).texture.size().y;
}
NS::UInteger Texture::depth() const {
  return of(this).texture.size().z;
}
NS::UInteger Texture::mipmapLevelCount() const {
  return of(this).texture.descriptor().mipLevels;
}
NS::UInteger Texture::arrayLength() const {
  return of(this).texture.descriptor().layers;
}
TextureUsage Texture::usage() const {
  return of(this).usedFor;
}
ResourceID Texture::gpuResourceID() const {
  return {of(this).texture.resourceId()};
}

void Texture::replaceRegion(Region region, NS::UInteger level, NS::UInteger slice, const void* bytes,
                            NS::UInteger bytesPerRow, NS::UInteger bytesPerImage) {
  for (uint64_t index = 0; const ingot::Buffer& row : of(this).rows(region.origin, region.size, level, slice))
    row.write(static_cast<const char*>(bytes) +
                  linearOffset(index++, region.size, bytesPerRow, bytesPerImage),
              row.size());
}

void Texture::getBytes(void* bytes, NS::UInteger bytesPerRow, NS::UInteger bytesPerImage, Region region,
                       NS::UInteger level, NS::UInteger slice) {
  for (uint64_t index = 0; const ingot::Buffer& row : of(this).rows(region.origin, region.size, level, slice))
    row.read(static_cast<char*>(bytes) + linearOffset(index++, region.size, bytesPerRow, bytesPerImage),
             row.size());
}

SamplerState* Device::newSamplerState(const SamplerDescriptor* descriptor) {
  return attempt(nullptr, [&] {
    const ingot::Sampler sampler = translate(*descriptor);
    auto* state = new Implementation<SamplerState>(this);
    state->sampler = sampler;
    state->setLabel(descriptor->label());
    return state;
  });
}

ResourceID SamplerState::gpuResourceID() const {
  return {of(this).sampler.resourceId()};
}

} // namespace MTL
