#include <ingot/denoiser.h>

#include "core/arithmetic.h"
#include "denoise/checks.h"
#include "denoise/tiling.h"
#include "runtime/files.h"
#include "runtime/refuse.h"
#include "runtime/trace.h"

#include <cmath>
#include <cstring>

namespace ingot {
namespace {

using denoise::Images;
using denoise::Network;
using denoise::Span;
using denoise::Tiling;
using runtime::refuse;

/// The allocator rounds each buffer up by at most this part of its size.
constexpr uint64_t roundingShare = 8;
/// For the rounding of small buffers.
constexpr uint64_t smallBuffers = 64 << 10;

constexpr const char* imageNames[] = {"color", "color and albedo", "color, albedo and normal"};

Tensor crop(const Tensor& image, int64_t top, int64_t bottom, int64_t left, int64_t right) {
  return image ? image.slice(0, top, bottom).slice(1, left, right) : image;
}

Tensor exposureFor(const Stream& stream, const Tensor& color, const DenoiseOptions& options) {
  if (options.isHdr && !options.exposure)
    return denoise::autoexposure(stream, color);
  return Tensor::copyOf(stream.device(), {}, std::vector{options.exposure.value_or(1)});
}

} // namespace

class Denoiser::State {
public:
  State(const Device& device, std::string_view weights, DType dtype)
      : device(device), network(device, denoise::Archive(weights), dtype) {}

  /// `heldBytes` is what a run holds beside its heap and the weights.
  Tiling tile(const Shape& frame, uint64_t maxMemory, uint64_t heldBytes) const {
    const uint64_t bins = divideRoundingUp(frame[0], 16) * divideRoundingUp(frame[1], 16) * sizeof(float);
    const uint64_t fixed = network.weightsSize() + heldBytes + bins + smallBuffers;
    const uint64_t usable = maxMemory / (roundingShare + 1) * roundingShare;
    Tiling tiling = denoise::chooseTiling(network, frame[0], frame[1], usable - std::min(usable, fixed));
    if (fixed + tiling.heapSize > usable)
      refuse("denoise: a frame of {} x {} pixels needs at least {} bytes of memory, but the limit is {}",
             frame[1], frame[0],
             divideRoundingUp(fixed + tiling.heapSize, roundingShare) * (roundingShare + 1), maxMemory);
    return tiling;
  }

  /// Calls `afterLayer` once each layer is queued.
  void queueTile(const Stream& stream, const Buffer& heap, const Span& row, const Span& column,
                 const Tensor& output, const Images& images, const denoise::Encoding& encoding,
                 const std::function<void()>& afterLayer) const {
    const Network::Memory memory = denoise::arrangeTile(network, row, column);
    const auto seen = [&](const Tensor& image) {
      return crop(image, row.begin, row.end, column.begin, column.end);
    };
    denoise::processInput(stream, network.featureMap(memory, heap, 0),
                          {seen(images.color), seen(images.albedo), seen(images.normal)}, encoding);
    for (size_t layer = 0; layer < network.layers.size(); ++layer) {
      network.runLayer(stream, memory, heap, layer);
      afterLayer();
    }
    denoise::processOutput(stream, crop(output, row.keptBegin, row.keptEnd, column.keptBegin, column.keptEnd),
                           crop(network.featureMap(memory, heap, network.layers.size()),
                                row.keptBegin - row.begin, row.keptEnd - row.begin,
                                column.keptBegin - column.begin, column.keptEnd - column.begin),
                           encoding);
  }

  const Device device;
  const Network network;
  tensor::Scratch scratch;
};

Denoiser::Denoiser(const Device& device, std::string_view weights, std::optional<DType> dtype)
    : state_(std::make_shared<State>(
          device, weights,
          dtype.value_or(device.info().kind == DeviceInfo::Kind::Cpu ? DType::Float32 : DType::Float16))) {}

Denoiser Denoiser::fromFile(const Device& device, const std::string& path, std::optional<DType> dtype) {
  const std::optional<std::string> bytes = runtime::readFile(path);
  if (!bytes)
    refuse("cannot read the weights '{}': {}", path, std::strerror(errno));
  try {
    return {device, *bytes, dtype};
  } catch (const ArgumentError& error) {
    refuse("{}: {}", path, error.what());
  }
}

Device Denoiser::device() const {
  return state_->device;
}

size_t Denoiser::imageCount() const {
  return state_->network.layers[0].convolution.options().channels / 3;
}

void Denoiser::run(const Stream& stream, const Tensor& output, const Images& images,
                   const DenoiseOptions& options) const {
  if (stream.device() != device())
    refuse("denoise: the denoiser is on {}, but the stream is on {}", device().name(),
           stream.device().name());
  if (const size_t count = denoise::checkImages("denoise", stream, images); count != imageCount())
    refuse("denoise: these weights take {}, but got {}", imageNames[imageCount() - 1], imageNames[count - 1]);
  denoise::checkWritableImage("denoise", stream, output, images.color);
  if (options.exposure && !(std::isfinite(*options.exposure) && *options.exposure > 0))
    refuse("denoise: the exposure must be positive and finite, but is {}", *options.exposure);
  if (output.count() == 0)
    return;
  const runtime::trace::Scope scope(runtime::trace::Category::Graph, "run", "denoiser");

  // In place, one tile's results would be the next one's input, so they wait in a second image.
  Tiling tiling = state_->tile(output.shape(), options.maxMemory, 0);
  const auto isOverwritten = [&](const Tensor& image) { return image && image.overlaps(output); };
  const bool needsCopy = tiling.count() > 1 && (isOverwritten(images.color) || isOverwritten(images.albedo) ||
                                                isOverwritten(images.normal));
  if (needsCopy)
    tiling = state_->tile(output.shape(), options.maxMemory, output.count() * sizeOf(output.dtype()));
  const Tensor target = needsCopy ? Tensor::empty(device(), output.dtype(), output.shape()) : output;

  const double steps = double(tiling.count() * state_->network.layers.size() + 1);
  double done = 0;
  const auto report = [&] {
    if (!options.progress)
      return;
    stream.wait();
    if (!options.progress(done / steps) && done < steps)
      throw Interrupted("denoise: cancelled");
    ++done;
  };
  report();
  const denoise::Encoding encoding{options.isHdr, exposureFor(stream, images.color, options)};
  state_->scratch.lend(stream, tiling.heapSize, [&](const Buffer& heap) {
    for (const Span& row : tiling.rows)
      for (const Span& column : tiling.columns)
        state_->queueTile(stream, heap, row, column, target, images, encoding, report);
  });
  if (needsCopy)
    denoise::copyImage(stream, output, target);
  report();
}

} // namespace ingot
