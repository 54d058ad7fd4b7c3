#pragma once

#include <ingot/denoise_operations.h>

namespace ingot {

struct DenoiseOptions {
  /// Linear colours of any brightness, rather than from 0 to 1. It must be what the weights were trained on.
  bool isHdr = true;
  /// What colours are multiplied by before the network. By default it is measured for HDR, and 1 otherwise.
  std::optional<float> exposure;
  /// The most device memory to use, in bytes, beside the caller's images. Larger frames are cut into tiles.
  uint64_t maxMemory = uint64_t{2} << 30;
  /// Called with the fraction that is done. If it returns false, run() throws Interrupted. With it, run()
  /// waits for the work; without, it only queues it.
  std::function<bool(double)> progress;
};

/// Removes the noise from a ray-traced image, with the networks of Intel's Open Image Denoise.
class INGOT_API Denoiser {
public:
  /// `weights` holds the bytes of a .tza file. `dtype` is that of the feature maps: by default Float32 on the
  /// CPU and Float16 on a GPU.
  Denoiser(const Device& device, std::string_view weights, std::optional<DType> dtype = {});
  static Denoiser fromFile(const Device& device, const std::string& path, std::optional<DType> dtype = {});

  Device device() const;
  /// How many images the weights take: 1 for colour, 2 with albedo, 3 with normals too.
  size_t imageCount() const;

  /// `output` may be one of the inputs, and then stays as it was if the run is cancelled.
  void run(const Stream& stream, const Tensor& output, const denoise::Images& images,
           const DenoiseOptions& options = {}) const;

private:
  class State;
  std::shared_ptr<const State> state_;
};

} // namespace ingot
