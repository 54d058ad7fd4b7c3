#pragma once

#include "devices/cuda/batch.h"
#include "runtime/product.h"

namespace ingot::cuda {

/// NVIDIA's matrix product, opened at its first use if it is installed.
class Cublas {
public:
  explicit Cublas(Context& context) : context_(context) {}

  bool canMultiply(const runtime::Product& product);
  /// Only if canMultiply() said so.
  NativeWork multiplication(const runtime::Product& product);

private:
  class Library;

  Context& context_;
  std::once_flag opened_;
  std::shared_ptr<Library> library_;
};

} // namespace ingot::cuda
