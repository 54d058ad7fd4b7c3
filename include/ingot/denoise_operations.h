// The operations that the denoiser is made of. Each queues its work on `stream`.
//
// An image is a tensor of [height, width, 3], of Float32 or Float16, with any strides. A feature map is a
// contiguous tensor of [height, width, paddedChannels(channels)], with zeros in the padding.
#pragma once

#include <ingot/tensor.h>

namespace ingot::denoise {

constexpr int64_t paddedChannels(int64_t channels) {
  return (channels + 15) / 16 * 16;
}

struct ConvolutionOptions {
  /// Of the feature maps. Float32 uses Winograd's method and suits CPUs. Float16 uses SIMD-group matrices,
  /// sums in float, and suits GPUs.
  DType dtype = DType::Float32;
  int64_t outputs = 0;
  int64_t channels = 0;
  /// Of a second source, which is concatenated after the first.
  int64_t secondChannels = 0;
  bool hasRelu = true;
  /// Repeats each pixel of the first source 2 x 2 times before.
  bool upsamples = false;
  /// Takes the maximum of each 2 x 2 pixels after.
  bool pools = false;
  /// The result is Float32 whatever the sources are.
  bool givesFloats = false;

  DType resultType() const { return givesFloats ? DType::Float32 : dtype; }
};

class Algorithm;

/// 3 x 3, with stride 1, zero padding and a bias: Open Image Denoise's Conv and ConcatConv2.
class INGOT_API Convolution {
public:
  /// `weights` is [outputs, channels + secondChannels, 3, 3].
  Convolution(const Device& device, const ConvolutionOptions& options, const std::vector<float>& weights,
              const std::vector<float>& bias);

  const ConvolutionOptions& options() const { return options_; }
  Shape resultShape(const Shape& source) const;
  /// The bytes that it holds on the device, and those that a run needs besides.
  uint64_t weightsSize() const;
  uint64_t workspaceSize() const;

  /// Without a `workspace`, it allocates one.
  void operator()(const Stream& stream, const Tensor& result, const Tensor& source, const Tensor& second = {},
                  const Buffer& workspace = {}) const;

private:
  ConvolutionOptions options_;
  std::shared_ptr<const Algorithm> algorithm_;
};

/// The maximum of each 2 x 2 pixels of a feature map.
INGOT_API void pool(const Stream& stream, const Tensor& result, const Tensor& source);
/// Repeats each pixel of a feature map 2 x 2 times.
INGOT_API void upsample(const Stream& stream, const Tensor& result, const Tensor& source);

/// The factor that brings an HDR image to middle grey, as a Float32 tensor of rank 0.
INGOT_API Tensor autoexposure(const Stream& stream, const Tensor& color);

/// Images of one size. Normals need an albedo.
struct Images {
  Tensor color;
  Tensor albedo;
  Tensor normal;
};

/// How colours are mapped to the network's range.
struct Encoding {
  /// Colours may exceed 1.
  bool isHdr = true;
  /// What colours are multiplied by: one Float32 element.
  Tensor exposure;
};

/// Cleans and encodes the images into the top left of `features`, and clears the rest.
INGOT_API void processInput(const Stream& stream, const Tensor& features, const Images& images,
                            const Encoding& encoding);
/// The inverse, from the first three channels. `features` has the image's size, and may be a slice.
INGOT_API void processOutput(const Stream& stream, const Tensor& image, const Tensor& features,
                             const Encoding& encoding);
INGOT_API void copyImage(const Stream& stream, const Tensor& destination, const Tensor& source);

} // namespace ingot::denoise
