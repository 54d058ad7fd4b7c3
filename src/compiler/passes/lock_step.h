#pragma once

#include "compiler/passes/pipeline.h"

namespace ingot::passes {

/// Adds calls that keep LLVM, which reasons about one thread, from breaking a SIMD-group's lock-step.
void pinLockStep(llvm::Function& function, ScalarOptimizer& optimizer);

/// Removes those calls again.
void unpinLockStep(llvm::Module& module);

/// Erases the SIMD-group operations whose results nothing uses, which LLVM would keep.
void eraseUnusedSimdOperations(llvm::Function& function);

} // namespace ingot::passes
