#pragma once

#include "compiler/cuda/kernel.h"

namespace ingot::cuda {

/// Proves integers and pointers to be multiples of a power of two, from the variant's facts and through
/// loops.
class Alignments {
public:
  /// `Likely` is a guess: it takes the numbers that the kernel loads, which are mostly sizes and strides, to
  /// be round.
  enum class Certainty { Proven, Likely };

  explicit Alignments(const Kernel& kernel, Certainty certainty = Certainty::Proven)
      : kernel_(kernel), certainty_(certainty) {}

  /// The largest such power, up to 2^31.
  uint32_t of(const llvm::Value* value);

private:
  unsigned zerosOfLeaf(const llvm::Value& value) const;
  unsigned zerosFromOperands(const llvm::Instruction& instruction) const;

  const Kernel& kernel_;
  Certainty certainty_;
  /// The number of low bits that are zero.
  llvm::DenseMap<const llvm::Value*, unsigned> zeros_;
};

} // namespace ingot::cuda
