#pragma once

#include "compiler/cuda/batches.h"

namespace ingot::cuda {

/// Adjacent elements of one size that one instruction can move.
struct Run {
  llvm::SmallVector<const Element*, 4> elements;
  /// What the address must be a multiple of for that.
  uint32_t alignment;

  const Element& first() const { return *elements.front(); }
  uint32_t size() const { return elements.size() * first().size; }
};

/// Parallel elements, from the lowest to the highest, which one check can cover.
struct Cluster {
  llvm::SmallVector<const Element*> elements;
  llvm::SmallVector<Run> runs;

  const Element& first() const { return *elements.front(); }
  int64_t displacementOf(const Element& element) const {
    return element.offset.position() - first().offset.position();
  }
  int64_t size() const;
};

/// Runs rest on the alignment that the instructions claim, or on what the analysis finds with `certainty`.
std::vector<Cluster> formClusters(const Batch& batch, Alignments::Certainty certainty);

} // namespace ingot::cuda
