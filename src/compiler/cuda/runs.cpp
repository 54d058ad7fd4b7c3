#include "compiler/cuda/runs.h"

using namespace llvm;

namespace ingot::cuda {
namespace {

uint32_t claimedAlignment(const Element& element) {
  // Atomics cannot be done in pieces.
  if (element.instruction->isAtomic())
    return element.size;
  return std::min<uint64_t>(getLoadStoreAlignment(element.instruction).value(), widestAccess);
}

/// The longest run at the start of `elements` that is proven or claimed to be aligned.
Run firstRun(ArrayRef<const Element*> elements) {
  const Element& first = *elements.front();
  const uint32_t alignment = std::max(first.alignment, claimedAlignment(first));
  size_t count = 1;
  while (count < elements.size() && (count + 1) * first.size <= alignment &&
         elements[count]->size == first.size &&
         elements[count]->offset.position() ==
             first.offset.position() + static_cast<int64_t>(count * first.size))
    ++count;
  count = std::bit_floor(count);
  return {to_vector<4>(elements.take_front(count)), std::min<uint32_t>(alignment, count * first.size)};
}

/// Where there is no check, none is added to rule out an index that wraps around.
bool belongTogether(const Element& one, const Element& other) {
  return one.isParallelTo(other) &&
         (one.access.isChecked() || one.offset.indexConstant == other.offset.indexConstant ||
          claimedAlignment(one) > one.size);
}

} // namespace

int64_t Cluster::size() const {
  int64_t size = 0;
  for (const Element* element : elements)
    size = std::max(size, displacementOf(*element) + element->size);
  return size;
}

std::vector<Cluster> formClusters(const Batch& batch) {
  std::vector<Cluster> clusters;
  for (const Element& element : batch) {
    const auto home =
        find_if(clusters, [&](const Cluster& cluster) { return belongTogether(cluster.first(), element); });
    (home == clusters.end() ? clusters.emplace_back() : *home).elements.push_back(&element);
  }
  for (Cluster& cluster : clusters) {
    sort(cluster.elements, [](const Element* one, const Element* other) {
      return std::pair(one->offset.position(), one) < std::pair(other->offset.position(), other);
    });
    for (ArrayRef<const Element*> rest = cluster.elements; !rest.empty();
         rest = rest.drop_front(cluster.runs.back().elements.size()))
      cluster.runs.push_back(firstRun(rest));
  }
  return clusters;
}

} // namespace ingot::cuda
