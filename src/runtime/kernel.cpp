#include "runtime/access.h"
#include "runtime/geometry.h"
#include "runtime/refuse.h"

namespace ingot {

using runtime::require;

namespace {

Size checkedThreadgroup(const KernelInfo& kernel, std::optional<Size> threadgroup) {
  const Size size =
      threadgroup.value_or(kernel.requiredThreadsPerThreadgroup.value_or(kernel.maxThreadsPerThreadgroup));
  runtime::checkThreadgroup(kernel, size);
  return size;
}

} // namespace

Device Kernel::device() const {
  return runtime::Access::handle(require(pipeline_, "Kernel").device);
}

const KernelInfo& Kernel::info() const {
  return require(pipeline_, "Kernel").info;
}

void Kernel::prepare(std::optional<Size> threadgroup) const {
  const Size size = checkedThreadgroup(info(), threadgroup);
  if (info().staticThreadgroupMemory > maxThreadgroupMemory)
    runtime::refuse("kernel '{}': a threadgroup may have at most {} bytes of memory, but it declares {}",
                    name(), maxThreadgroupMemory, info().staticThreadgroupMemory);
  pipeline_->prepare(size);
}

std::string Kernel::list(Listing listing, std::optional<Size> threadgroup) const {
  const Size size = checkedThreadgroup(info(), threadgroup);
  return pipeline_->list(listing, size);
}

} // namespace ingot
