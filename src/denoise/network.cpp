#include "denoise/network.h"

#include "runtime/refuse.h"

namespace ingot::denoise {
namespace {

enum class Role {
  Plain,
  Pools,
  /// Upsamples, and concatenates the encoder's map of that size.
  Joins,
};
using enum Role;

struct Step {
  const char* name;
  Role role = Plain;
};

// The small and the base model differ only in their widths.
constexpr Step baseModel[] = {
    {"enc_conv0"},        {"enc_conv1", Pools},  {"enc_conv2", Pools}, {"enc_conv3", Pools},
    {"enc_conv4", Pools}, {"enc_conv5a"},        {"enc_conv5b"},       {"dec_conv4a", Joins},
    {"dec_conv4b"},       {"dec_conv3a", Joins}, {"dec_conv3b"},       {"dec_conv2a", Joins},
    {"dec_conv2b"},       {"dec_conv1a", Joins}, {"dec_conv1b"},       {"dec_conv0"},
};
constexpr Step largeModel[] = {
    {"enc_conv1a"},        {"enc_conv1b", Pools}, {"enc_conv2a"},        {"enc_conv2b", Pools},
    {"enc_conv3a"},        {"enc_conv3b", Pools}, {"enc_conv4a"},        {"enc_conv4b", Pools},
    {"enc_conv5a"},        {"enc_conv5b"},        {"dec_conv4a", Joins}, {"dec_conv4b"},
    {"dec_conv3a", Joins}, {"dec_conv3b"},        {"dec_conv2a", Joins}, {"dec_conv2b"},
    {"dec_conv1a", Joins}, {"dec_conv1b"},        {"dec_conv1c"},
};

} // namespace

Network::Network(const Device& device, const Archive& archive, DType dtype) {
  const bool isLarge = archive.contains("enc_conv1b.weight");
  const std::span<const Step> steps = isLarge ? std::span<const Step>(largeModel) : baseModel;
  reach = isLarge ? 128 : 96;

  const Shape& first = archive.shapeOf(steps[0].name + std::string(".weight"));
  std::vector<int64_t> channels{first.size() == 4 ? first[1] : 0};
  if (channels[0] != 3 && channels[0] != 6 && channels[0] != 9)
    runtime::refuse("the weights must take 3, 6 or 9 channels, but take {}", channels[0]);

  // The input, and each pooled map.
  std::vector<size_t> scales{0};
  for (const auto& [name, role] : steps) {
    const std::string weights = name + std::string(".weight");
    const bool isLast = layers.size() + 1 == steps.size();
    std::optional<size_t> skip;
    if (role == Joins) {
      scales.pop_back();
      skip = scales.back();
    }
    const ConvolutionOptions options{.dtype = dtype,
                                     .outputs = isLast ? 3 : archive.shapeOf(weights)[0],
                                     .channels = channels.back(),
                                     .secondChannels = skip ? channels[*skip] : 0,
                                     .upsamples = role == Joins,
                                     .pools = role == Pools,
                                     // Decoding HDR magnifies the last rounding 16 times.
                                     .givesFloats = isLast};
    layers.push_back(
        {{device, options,
          archive.read(weights, {options.outputs, options.channels + options.secondChannels, 3, 3}),
          archive.read(name + std::string(".bias"), {options.outputs})},
         skip});
    channels.push_back(options.outputs);
    if (role == Pools)
      scales.push_back(layers.size());
  }
}

DType Network::typeOf(size_t map) const {
  return map == 0 ? layers[0].convolution.options().dtype
                  : layers[map - 1].convolution.options().resultType();
}

Network::Memory Network::arrange(int64_t height, int64_t width) const {
  Memory memory{{{height, width, paddedChannels(layers[0].convolution.options().channels)}}};
  std::vector<tensor::Lifetime> lifetimes(layers.size() + 1);
  for (size_t index = 0; index < layers.size(); ++index) {
    const auto& [convolution, skip] = layers[index];
    memory.shapes.push_back(convolution.resultShape(memory.shapes.back()));
    for (const size_t map : {index, index + 1, skip.value_or(index)}) {
      const Shape& shape = memory.shapes[map];
      lifetimes[map].size = shape[0] * shape[1] * shape[2] * sizeOf(typeOf(map));
      lifetimes[map].use(index);
    }
    lifetimes.push_back({convolution.workspaceSize(), index, index});
  }
  memory.placement = tensor::placeByLifetime(lifetimes);
  return memory;
}

Tensor Network::featureMap(const Memory& memory, const Buffer& heap, size_t index) const {
  const DType dtype = typeOf(index);
  Layout layout = Layout::dense(memory.shapes[index]);
  return {heap.slice(memory.placement.offsets[index], layout.count() * sizeOf(dtype)), dtype,
          std::move(layout)};
}

void Network::runLayer(const Stream& stream, const Memory& memory, const Buffer& heap, size_t index) const {
  const auto& [convolution, skip] = layers[index];
  convolution(
      stream, featureMap(memory, heap, index + 1), featureMap(memory, heap, index),
      skip ? featureMap(memory, heap, *skip) : Tensor(),
      heap.slice(memory.placement.offsets[memory.shapes.size() + index], convolution.workspaceSize()));
}

uint64_t Network::weightsSize() const {
  uint64_t size = 0;
  for (const Layer& layer : layers)
    size += layer.convolution.weightsSize();
  return size;
}

} // namespace ingot::denoise
