// SIMD-group operations. With all lanes in one vector, they are shuffles and reductions of that vector.
#pragma once

#include "compiler/cpu/wide_values.h"
#include "compiler/passes/reduction.h"

namespace ingot::cpu {

/// Ballot, shuffle, reduction, scan or matrix product.
void widenSimdOperation(WideValues& values, llvm::CallInst& call, llvm::Value* mask);

/// Both take and give i32, and leave out the lanes that are not in `mask`.
llvm::Value* emitReduction(LaneBuilder& builder, passes::Reduction operation, llvm::Value* vector,
                           llvm::Value* mask);
llvm::Value* emitExclusiveScan(LaneBuilder& builder, passes::Reduction operation, llvm::Value* vector,
                               llvm::Value* mask, unsigned cluster);

} // namespace ingot::cpu
