#pragma once

#include "compiler/cuda/alignment.h"

#include <map>
#include <vector>

namespace ingot::cuda {

/// Loads the factors of tensor-core products with `ldmatrix`, where they come straight from threadgroup
/// memory.
class FragmentLoads {
public:
  explicit FragmentLoads(const Kernel& kernel) : kernel_(kernel), alignments_(kernel) {}

  /// `fragments` are 1, 2 or 4 words, each a lane's part of an 8x8 matrix, for which all lanes are present.
  /// Returns the same words, or those of the transposed matrices; or nothing, if `ldmatrix` cannot load them.
  std::vector<llvm::Value*> load(llvm::ArrayRef<llvm::Value*> fragments, bool transposes);

private:
  struct Fragment;

  std::vector<llvm::Value*> emit(llvm::ArrayRef<llvm::Value*> words, bool transposes);
  std::optional<Fragment> describe(llvm::Value* word);
  /// What `value` is in each thread of the block; empty if it depends on anything but the thread.
  const std::vector<llvm::Constant*>& tabulate(llvm::Value* value);

  const Kernel& kernel_;
  Alignments alignments_;
  std::map<llvm::Value*, std::vector<llvm::Constant*>> tables_;
  std::map<std::pair<std::vector<llvm::Value*>, bool>, std::vector<llvm::Value*>> loaded_;
};

} // namespace ingot::cuda
