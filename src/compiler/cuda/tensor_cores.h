#pragma once

#include "compiler/cuda/kernel.h"

namespace ingot::cuda {

/// Stands for `left * right + sum` on 8x8 tiles until fuseTileProducts. The factors are i32 that hold two
/// elements of `factorType`; `sum` and the struct that results are two floats or two halves.
llvm::Value* emitTileProduct(Builder& builder, llvm::Type* factorType, llvm::Value* members,
                             llvm::Value* left, llvm::Value* right, std::array<llvm::Value*, 2> sum);

/// Turns the tile products into `mma` instructions, up to four into each. `hasAllLanes` if every one is known
/// to be complete.
void fuseTileProducts(const Kernel& kernel, bool hasAllLanes);

} // namespace ingot::cuda
