// The three parts of the instrumentation.
#pragma once

#include "compiler/passes/pipeline.h"
#include "compiler/passes/sanitizer/hooks.h"

namespace ingot::passes {

/// Follows uninitialised values, and those from inactive lanes, to where they have an effect.
void checkUndefinedValues(llvm::Function& kernel, const std::vector<std::string>& objectNames, Hooks& hooks);

/// Shows the run-time each of `accesses` that is out of bounds, is misaligned or may be part of a race.
void checkAccesses(llvm::Function& kernel, llvm::ArrayRef<llvm::Instruction*> accesses, Hooks& hooks,
                   ScalarOptimizer& optimizer);

/// False if all threads of a threadgroup are sure to meet the same barriers, with the same flags.
bool barriersMayDiverge(llvm::Function& kernel, ScalarOptimizer& optimizer);

/// Shows the run-time the barriers and fences, and the places where threads may have gone round a barrier.
void checkBarriers(llvm::Function& kernel, bool mayDiverge, Hooks& hooks, ScalarOptimizer& optimizer);

} // namespace ingot::passes
