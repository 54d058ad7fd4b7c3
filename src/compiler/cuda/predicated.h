// Accesses that happen only if a condition holds, without a branch. LLVM has no such instruction for NVPTX.
#pragma once

#include "compiler/cuda/kernel.h"

namespace ingot::cuda {

/// `size` bytes, a power of two up to widestAccess, at `pointer + displacement`.
struct Place {
  llvm::Value* pointer;
  int64_t displacement;
  uint32_t size;
  /// If not, `size` is at most 8, and the access goes byte by byte.
  bool isAligned;
};

/// An integer of `size` bytes, or a vector of 32-bit words if there are several.
llvm::Type* bitsType(Builder& builder, uint32_t size);

/// Gives bitsType(), with zeros unless `condition` holds.
llvm::Value* loadIf(Builder& builder, llvm::Value* condition, const Place& place, bool isInvariant);
void storeIf(Builder& builder, llvm::Value* condition, const Place& place, llvm::Value* bits);

struct FaultValues {
  llvm::Value* object;
  llvm::Value* offset;
  llvm::Value* extent;
};

/// Fills in the launch's Fault, unless it already holds one.
void recordFaultIf(const Kernel& kernel, Builder& builder, llvm::Value* condition, const FaultValues& fault);

} // namespace ingot::cuda
