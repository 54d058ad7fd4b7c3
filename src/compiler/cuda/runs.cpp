#include "compiler/cuda/runs.h"

using namespace llvm;

namespace ingot::cuda {
namespace {

using Certainty = Alignments::Certainty;

uint32_t expectedAlignment(const Element& element, Certainty certainty) {
  // Atomics cannot be done in pieces.
  if (element.instruction->isAtomic())
    return element.size;
  const uint32_t claimed =
      std::min<uint64_t>(getLoadStoreAlignment(element.instruction).value(), widestAccess);
  return std::max(claimed, certainty == Certainty::Likely ? element.likelyAlignment : element.alignment);
}

/// The longest run at the start of `elements` that is expected to be aligned.
Run firstRun(ArrayRef<const Element*> elements, Certainty certainty) {
  const Element& first = *elements.front();
  const uint32_t alignment = expectedAlignment(first, certainty);
  size_t count = 1;
  while (count < elements.size() && (count + 1) * first.size <= alignment &&
         elements[count]->size == first.size &&
         elements[count]->offset.position() ==
             first.offset.position() + static_cast<int64_t>(count * first.size))
    ++count;
  count = std::bit_floor(count);
  return {to_vector<4>(elements.take_front(count)), std::min<uint32_t>(alignment, count * first.size)};
}

/// Where there is no check, one that rules out a wrapping index is added only for the sake of a run.
bool belongTogether(const Element& one, const Element& other, Certainty certainty) {
  return one.isParallelTo(other) &&
         (one.access.isChecked() || one.offset.indexConstant == other.offset.indexConstant ||
          (expectedAlignment(one, certainty) > one.size &&
           other.offset.position() - one.offset.position() < widestAccess));
}

} // namespace

int64_t Cluster::size() const {
  int64_t size = 0;
  for (const Element* element : elements)
    size = std::max(size, displacementOf(*element) + element->size);
  return size;
}

std::vector<Cluster> formClusters(const Batch& batch, Certainty certainty) {
  std::vector<Cluster> clusters;
  for (const Element& element : batch) {
    const auto home = find_if(clusters, [&](const Cluster& cluster) {
      return belongTogether(cluster.first(), element, certainty);
    });
    (home == clusters.end() ? clusters.emplace_back() : *home).elements.push_back(&element);
  }
  for (Cluster& cluster : clusters) {
    sort(cluster.elements, [](const Element* one, const Element* other) {
      return std::pair(one->offset.position(), one) < std::pair(other->offset.position(), other);
    });
    for (ArrayRef<const Element*> rest = cluster.elements; !rest.empty();
         rest = rest.drop_front(cluster.runs.back().elements.size()))
      cluster.runs.push_back(firstRun(rest, certainty));
  }
  return clusters;
}

} // namespace ingot::cuda
