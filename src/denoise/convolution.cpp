#include "denoise/algorithm.h"
#include "denoise/checks.h"
#include "runtime/refuse.h"
#include "tensor/shapes.h"

#include <algorithm>

namespace ingot::denoise {

using runtime::refuse;

std::span<const float, 9> Filter::taps(int64_t output, bool isSecond, int64_t channel) const {
  static constexpr std::array<float, 9> zeros{};
  if (output >= options.outputs || channel >= channelsOf(isSecond))
    return zeros;
  const int64_t inputs = options.channels + options.secondChannels;
  return weights.subspan((output * inputs + isSecond * options.channels + channel) * 9).first<9>();
}

Buffer Filter::uploadBias(const Device& device, int64_t count) const {
  std::vector<float> padded(bias.begin(), bias.end());
  padded.resize(count);
  return Buffer::copyOf(device, padded, Storage::Private);
}

Convolution::Convolution(const Device& device, const ConvolutionOptions& options,
                         const std::vector<float>& weights, const std::vector<float>& bias)
    : options_(options) {
  constexpr int64_t mostChannels = 2048;
  if (std::min({options.outputs, options.channels, options.secondChannels + 1}) < 1 ||
      std::max({options.outputs, options.channels, options.secondChannels}) > mostChannels)
    refuse("convolution: a feature map may have from 1 to {} channels, but these have {} and {} to {}",
           mostChannels, options.channels, options.secondChannels, options.outputs);
  const size_t count = options.outputs * (options.channels + options.secondChannels) * 9;
  if (weights.size() != count || bias.size() != size_t(options.outputs))
    refuse("convolution: expected {} weights and {} biases, but got {} and {}", count, options.outputs,
           weights.size(), bias.size());
  if (options.dtype != DType::Float32 && options.dtype != DType::Float16)
    refuse("convolution: feature maps must be float32 or float16, but are {}", nameOf(options.dtype));
  if (options.upsamples && options.pools)
    refuse("convolution: it may upsample or pool, but not both");
  const Filter filter{options, weights, bias};
  algorithm_ =
      options.dtype == DType::Float32 ? makeWinograd(device, filter) : makeMatrixAlgorithm(device, filter);
}

Shape Convolution::resultShape(const Shape& source) const {
  if (source.size() != 3)
    refuse("convolution: the source must have the shape [height, width, channels], but has {}",
           tensor::describe(source));
  const auto scaled = [&](int64_t size) {
    return options_.upsamples ? size * 2 : options_.pools ? size / 2 : size;
  };
  return {scaled(source[0]), scaled(source[1]), paddedChannels(options_.outputs)};
}

uint64_t Convolution::weightsSize() const {
  return algorithm_->weights.size() + algorithm_->bias.size();
}

uint64_t Convolution::workspaceSize() const {
  return algorithm_->workspaceSize;
}

void Convolution::operator()(const Stream& stream, const Tensor& result, const Tensor& source,
                             const Tensor& second, const Buffer& workspace) const {
  const DType dtype = options_.dtype;
  checkFeatures("convolution", "result", result, options_.resultType(), resultShape(source.shape()));
  checkFeatures("convolution", "source", source, dtype,
                {source.shape()[0], source.shape()[1], paddedChannels(options_.channels)});
  const Shape& extent = options_.upsamples ? result.shape() : source.shape();
  if (second || options_.secondChannels)
    checkFeatures("convolution", "second source", second, dtype,
                  {extent[0], extent[1], paddedChannels(options_.secondChannels)});
  if (result.overlaps(source) || (second && result.overlaps(second)))
    refuse("convolution: the result overlaps a source");
  if (workspace && workspace.size() < workspaceSize())
    refuse("convolution: the workspace needs {} bytes, but has {}", workspaceSize(), workspace.size());
  if (result.count() == 0)
    return;
  const bool allocates = !workspace && workspaceSize() > 0;
  algorithm_->run(
      stream,
      {result, source, second ? second : source,
       allocates ? Buffer::uninitialized(stream.device(), workspaceSize(), Storage::Private) : workspace,
       int32_t(extent[0]), int32_t(extent[1])});
}

} // namespace ingot::denoise
