#include "core/launch_block.h"

#include "core/arithmetic.h"

#include <algorithm>

namespace ingot {

LaunchLayout launchLayout(const KernelInfo& kernel, const Variant& variant) {
  LaunchLayout layout{.size = sizeof(LaunchHeader)};
  for (size_t i = 0; i < kernel.arguments.size(); ++i) {
    const uint32_t inlineSize = variant.inlineSizes.at(i);
    const uint32_t alignment =
        inlineSize ? std::min(kernel.arguments[i].type.alignment, launchBlockAlignment) : alignof(Binding);
    layout.offsets.push_back(roundUp(layout.size, alignment));
    layout.size = layout.offsets.back() + (inlineSize ? inlineSize : sizeof(Binding));
  }
  layout.size = roundUp(layout.size, launchBlockAlignment);
  return layout;
}

} // namespace ingot
