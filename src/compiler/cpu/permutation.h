// Rearranging elements across many registers. LLVM splits a wide shuffle into one for each pair of input and
// output register; these take n log n.
#pragma once

#include "compiler/cpu/lane_builder.h"

namespace ingot::cpu {

/// Element i of the result is element `picks[i]` of the concatenated inputs, or anything for -1. Inputs
/// and results are vectors of one type, no wider than a register.
Values permuteRegisters(LaneBuilder& builder, llvm::ArrayRef<llvm::Value*> inputs, llvm::ArrayRef<int> picks);

/// Joins or splits vectors of one type into vectors of `length`, padding the last.
Values regroup(LaneBuilder& builder, llvm::ArrayRef<llvm::Value*> vectors, unsigned length);

/// `table[indices]`, for vectors of i32. The table's length is a power of two.
llvm::Value* permuteLanes(LaneBuilder& builder, llvm::Value* table, llvm::Value* indices);

} // namespace ingot::cpu
