#pragma once

#include "compiler/passes/pipeline.h"

namespace ingot::passes {

/// Keeps a SIMD-group operation that the source puts inside a loop, on a path that leaves it, inside that
/// loop. The blocks must still be as Clang emitted them.
void keepSimdOperationsInLoops(llvm::Module& module);

/// Whether control flow must stay as it is until pinLockStep().
bool needsLockStep(llvm::Function& function);

/// Adds calls that keep LLVM, which reasons about one thread, from breaking a SIMD-group's lock-step.
void pinLockStep(llvm::Function& function, ScalarOptimizer& optimizer);

/// Removes those calls again.
void unpinLockStep(llvm::Module& module);

/// Erases the SIMD-group operations whose results nothing uses, which LLVM would keep.
void eraseUnusedSimdOperations(llvm::Function& function);

} // namespace ingot::passes
