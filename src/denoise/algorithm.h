#pragma once

#include <ingot/denoise_operations.h>

#include <span>

namespace ingot::denoise {

/// A convolution's weights as the caller gave them, with zeros all around.
struct Filter {
  const ConvolutionOptions& options;
  std::span<const float> weights;
  std::span<const float> bias;

  int64_t channelsOf(bool isSecond) const { return isSecond ? options.secondChannels : options.channels; }
  /// The 3 x 3 weights between two channels.
  std::span<const float, 9> taps(int64_t output, bool isSecond, int64_t channel) const;
  /// Padded to `count` values.
  Buffer uploadBias(const Device& device, int64_t count) const;
};

/// The tensors of one run, which have been checked and are not empty.
struct Operands {
  const Tensor& result;
  const Tensor& source;
  /// The first source, if there is no other.
  const Tensor& second;
  const Buffer& workspace;
  /// Before pooling.
  int32_t height;
  int32_t width;
};

/// One way to convolve, with the weights in its own order.
class Algorithm {
public:
  virtual ~Algorithm() = default;

  virtual void run(const Stream& stream, const Operands& operands) const = 0;

  Kernel kernel;
  Buffer weights;
  Buffer bias;
  uint64_t workspaceSize = 0;
};

std::shared_ptr<const Algorithm> makeWinograd(const Device& device, const Filter& filter);
std::shared_ptr<const Algorithm> makeMatrixAlgorithm(const Device& device, const Filter& filter);

} // namespace ingot::denoise
