#pragma once

#include "denoise/archive.h"
#include "tensor/scratch.h"

#include <ingot/denoise_operations.h>

namespace ingot::denoise {

/// One of Open Image Denoise's U-Nets. Feature map 0 is its input, and map i + 1 the result of layer i.
class Network {
public:
  struct Layer {
    Convolution convolution;
    /// The feature map that is its second source.
    std::optional<size_t> skip;
  };

  /// Where the feature maps for one size of input lie in a heap.
  struct Memory {
    std::vector<Shape> shapes;
    /// Of each map, and then of each layer's workspace.
    tensor::Placement placement;
  };

  /// Of the input's sides, and of a tile's place, so that pooling joins the same pixels in every tile.
  static constexpr int64_t alignment = 16;

  Network(const Device& device, const Archive& archive, DType dtype);

  DType typeOf(size_t map) const;
  Memory arrange(int64_t height, int64_t width) const;
  Tensor featureMap(const Memory& memory, const Buffer& heap, size_t index) const;
  void runLayer(const Stream& stream, const Memory& memory, const Buffer& heap, size_t index) const;
  uint64_t weightsSize() const;

  std::vector<Layer> layers;
  /// How far away a pixel can change a result, rounded up to the alignment.
  int64_t reach = 0;
};

} // namespace ingot::denoise
