#pragma once

#include "tensor/loop_nest.h"

namespace ingot::tensor {

/// A kernel takes the nest's views, then the parameters, then `numbers`.
struct KernelSource {
  std::string name;
  std::string text;
  Grid grid{0};
  /// The slots of the scalars.
  std::vector<size_t> parameters;
  /// Sizes and strides, so that the text serves other shapes too.
  Shape numbers;
  bool hasUserCode = false;
};

/// With several `parts`, each row is cut into that many, and part i goes `i * partStride` elements further
/// into the destination.
KernelSource writeKernel(const Fusion& fusion, const LoopNest& nest, const DeviceInfo& device, int64_t parts,
                         int64_t partStride);

} // namespace ingot::tensor
