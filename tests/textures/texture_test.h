#pragma once

#include "support/device_test.h"

namespace ingot::test {

class TextureTest : public DeviceTest {
protected:
  template <typename T>
  Texture texture(const TextureDescriptor& descriptor, const std::vector<T>& pixels) const {
    return {buffer(pixels), descriptor};
  }
};

} // namespace ingot::test
