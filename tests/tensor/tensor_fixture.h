#pragma once

#include "support/device_test.h"

#include <ingot/elementwise.h>

#include <numeric>

namespace ingot::test {

class TensorTest : public DeviceTest {
protected:
  /// Holds 0, 1, 2 and so on.
  template <typename T = float>
  Tensor counting(const Shape& shape) const {
    std::vector<T> values(Layout::dense(shape).count());
    std::iota(values.begin(), values.end(), T(0));
    return Tensor::copyOf(device, shape, values);
  }

  std::vector<float> floats(const Tensor& tensor) const { return tensor.read<float>(stream); }
};

} // namespace ingot::test
