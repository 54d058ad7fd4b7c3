#include "devices/portable/launch.h"

#include "runtime/geometry.h"

#include <fmt/format.h>

#include <cstring>

namespace ingot::portable {

LaunchHeader& writeLaunchBlock(const runtime::Launch& launch, const Executable& executable,
                               std::byte* block) {
  const LaunchLayout& layout = executable.layout;
  std::memset(block, 0, layout.size);

  auto& header = *reinterpret_cast<LaunchHeader*>(block);
  const Size threadgroups = runtime::threadgroupCounts(launch);
  for (size_t axis = 0; axis < 3; ++axis) {
    header.threads[axis] = launch.threads[axis];
    header.threadgroups[axis] = threadgroups[axis];
    header.threadgroupSize[axis] = launch.threadgroup[axis];
  }
  header.resourceCount = launch.resources.size();
  header.dynamicThreadgroupMemory = launch.dynamicThreadgroupMemory;

  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const runtime::BoundArgument& argument = launch.arguments[i];
    if (!argument.inlineSize)
      std::memcpy(block + layout.offsets[i], &argument.binding, sizeof(Binding));
    else if (argument.byteCount)
      std::memcpy(block + layout.offsets[i], argument.bytes, argument.byteCount);
  }
  return header;
}

KernelError faultError(const Fault& fault, const Executable& executable) {
  const std::vector<std::string>& names = executable.objectNames;
  return KernelError(fmt::format(
      "kernel '{}': out of bounds store to {} at byte offset {}; it has {} bytes", executable.kernelName,
      fault.object < names.size() ? names[fault.object] : "memory", fault.offset, fault.extent));
}

} // namespace ingot::portable
