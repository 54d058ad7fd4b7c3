// Metal's lanes on a warp's.
//
// Metal keeps an 8x8 matrix's row in bits 4, 2, 1 of the lane and its column pair in bits 3, 0. Tensor cores
// want them in bits 4, 3, 2 and 1, 0. No order of rows and columns reconciles the two, but an order of
// threads does, at no cost: a kernel that uses tensor cores numbers its threads with bits 1 to 3 rotated.
#pragma once

#include "compiler/cuda/kernel.h"

namespace ingot::cuda {

inline constexpr uint32_t allLanes = ~0U;

/// Emits operations on a warp. Lanes and ballots are Metal's; masks of members are the hardware's.
class Warp {
public:
  /// `members` must hold the lanes that execute the operations, and may hold lanes that have exited.
  Warp(const Kernel& kernel, Builder& builder, llvm::Value* members)
      : kernel_(kernel), builder_(builder), members_(members) {}

  llvm::Value* lane() const;
  llvm::Value* shuffle(llvm::Value* value, llvm::Value* lane) const;
  llvm::Value* shuffleXor(llvm::Value* value, unsigned bits) const;
  /// Unspecified in the lowest `distance` lanes.
  llvm::Value* shuffleUp(llvm::Value* value, unsigned distance) const;
  llvm::Value* ballot(llvm::Value* predicate) const;
  /// A ballot as a mask of members.
  llvm::Value* membersWhere(llvm::Value* predicate) const;
  /// Waits for the members, and orders their accesses to memory.
  void synchronize() const;

private:
  llvm::Value* hardwareLane(llvm::Value* lane) const;

  const Kernel& kernel_;
  Builder& builder_;
  llvm::Value* members_;
};

/// `thread_index_in_threadgroup`.
llvm::Value* threadIndex(const Kernel& kernel, Builder& builder);

} // namespace ingot::cuda
