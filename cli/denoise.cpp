#include "commands.h"
#include "pictures/picture.h"

#include <ingot/denoiser.h>

namespace ingot::cli {
namespace {

Tensor upload(const Device& device, const Picture& picture) {
  return Tensor::copyOf(device, {picture.height, picture.width, Picture::channels}, picture.values);
}

Tensor colorsOf(const Tensor& pixels) {
  return pixels.slice(2, 0, 3);
}

} // namespace

int denoisePicture(const DenoiseSettings& settings) {
  checkPictureName(settings.output);
  const Device device = settings.device.empty() ? Device() : Device(settings.device);
  const bool isHdr = !settings.hdr.empty();
  const std::string& input = isHdr ? settings.hdr : settings.ldr;
  Picture picture = loadPicture(input, Content::Colors);
  const auto loadGuide = [&](const std::string& path, Content content) {
    if (path.empty())
      return Tensor();
    const Picture guide = loadPicture(path, content);
    if (guide.width != picture.width || guide.height != picture.height)
      fail("'{}' is {} x {} pixels, but '{}' is {} x {}", path, guide.width, guide.height, input,
           picture.width, picture.height);
    return colorsOf(upload(device, guide));
  };
  const Tensor pixels = upload(device, picture);
  const denoise::Images images{colorsOf(pixels), loadGuide(settings.albedo, Content::Colors),
                               loadGuide(settings.normal, Content::Directions)};

  DenoiseOptions options{.isHdr = isHdr, .exposure = settings.exposure};
  if (settings.maxMebibytes)
    options.maxMemory = uint64_t{*settings.maxMebibytes} << 20;
  Denoiser::fromFile(device, settings.weights).run(device.stream(), images.color, images, options);
  picture.values = pixels.read<float>();
  savePicture(settings.output, picture);
  return 0;
}

} // namespace ingot::cli
