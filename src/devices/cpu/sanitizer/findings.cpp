#include "devices/cpu/sanitizer/findings.h"

#include <fmt/format.h>

#include <algorithm>

namespace ingot::cpu {
namespace {

constexpr size_t maxListed = 20;

Size coordinates(uint64_t index, Size extent) {
  return {index % extent.x, index / extent.x % extent.y, index / extent.x / extent.y};
}

} // namespace

bool Findings::isNew(Kind kind, uint32_t site, uint32_t otherSite) {
  // A fault repeats in thousands of threads, so the numbers are tried before the text.
  if (!seenSites_.insert(uint64_t(kind) << 48 | uint64_t{site} << 24 | otherSite).second)
    return false;
  const auto [first, second] = std::minmax(tables_.sites[site].location, tables_.sites[otherSite].location);
  return seenLines_.emplace(kind, first, second).second;
}

std::string Findings::nameOf(ThreadId thread) const {
  if (header_.threads[1] == 1 && header_.threads[2] == 1)
    return fmt::format("thread {} of threadgroup {}", thread.index, thread.threadgroup);
  const Size group = coordinates(thread.threadgroup,
                                 {header_.threadgroups[0], header_.threadgroups[1], header_.threadgroups[2]});
  Size size;
  for (size_t axis = 0; axis < 3; ++axis)
    size[axis] = std::min<uint64_t>(header_.threadgroupSize[axis],
                                    header_.threads[axis] - group[axis] * header_.threadgroupSize[axis]);
  const Size local = coordinates(thread.index, size);
  return fmt::format("thread ({}, {}, {}) of threadgroup ({}, {}, {})", local.x, local.y, local.z, group.x,
                     group.y, group.z);
}

std::string Findings::placeOf(uint32_t site, ThreadId thread) const {
  return fmt::format("at {} by {}", tables_.sites[site].location, nameOf(thread));
}

void Findings::raise(const std::string& kernelName) const {
  if (texts_.empty())
    return;
  std::string message = fmt::format("kernel '{}': the sanitizer found {} fault{}", kernelName, texts_.size(),
                                    texts_.size() == 1 ? "" : "s");
  for (size_t i = 0; i < std::min(texts_.size(), maxListed); ++i)
    message += "\n  " + texts_[i];
  if (texts_.size() > maxListed)
    message += fmt::format("\n  and {} more", texts_.size() - maxListed);
  throw KernelError(message);
}

} // namespace ingot::cpu
