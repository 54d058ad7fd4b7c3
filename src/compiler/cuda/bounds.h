#pragma once

#include "compiler/cuda/batches.h"

namespace ingot::cuda {

/// Emits the conditions that accesses must meet.
class Bounds {
public:
  Bounds(const Kernel& kernel, Alignments& alignments, Builder& builder)
      : kernel_(kernel), alignments_(alignments), builder_(builder) {}

  /// Whether the `size` bytes from `first` on lie within its object.
  llvm::Value* contain(const Element& first, int64_t size) const;
  /// Whether the address `displacement` bytes after `first` is a multiple of `alignment`.
  llvm::Value* align(const Element& first, int64_t displacement, uint32_t alignment) const;
  /// Whether parallel elements, of which the first is the lowest, lie where their positions say. It may take
  /// for granted that contain() holds for all of them.
  llvm::Value* doNotWrap(llvm::ArrayRef<const Element*> elements) const;

private:
  /// An offset that is `scale * index + constant`, plus perhaps its binding's own offset, in a small object.
  struct Indexed {
    llvm::Value* index;
    bool isSigned;
    unsigned shift;
    /// Null if there is none.
    llvm::Value* bindingOffset;
  };

  std::optional<Indexed> asIndexed(const Element& element) const;
  llvm::Value* containIndex(const Element& first, const Indexed& indexed, int64_t size) const;

  const Kernel& kernel_;
  Alignments& alignments_;
  Builder& builder_;
};

} // namespace ingot::cuda
