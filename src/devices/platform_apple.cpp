#include "devices/metal/device.h"
#include "devices/platform.h"

#include <ingot/preprocess.h>

namespace ingot {

std::span<const platform::DeviceFamily> platform::deviceFamilies() {
  static constexpr DeviceFamily families[] = {{"metal", metal::discoverDevices, nullptr}};
  return families;
}

Preprocessed preprocess(std::string_view, const CompileOptions&, std::string_view, const PreprocessOptions&) {
  throw DeviceError("preprocess: this build of Ingot has no compiler of its own; use `xcrun metal -E`");
}

} // namespace ingot
