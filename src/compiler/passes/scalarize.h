#pragma once

#include "compiler/passes/pipeline.h"

namespace ingot::passes {

/// Turns memcpy and memset into loads and stores of up to 8 bytes. Returns whether there were any.
bool expandMemoryIntrinsics(llvm::Function& function);

/// Leaves only scalar values, and only loads and stores of 1, 2, 4 or 8 bytes. An intrinsic or `cmpxchg` may
/// still give a pair, which only `extractvalue` uses. Returns whether anything changed.
bool scalarizeValues(llvm::Function& function, ScalarOptimizer& optimizer);

} // namespace ingot::passes
