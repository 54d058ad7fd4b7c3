// The sanitizer's instrumentation. Its run-time is in the CPU device.
#pragma once

#include "compiler/passes/pipeline.h"
#include "compiler/passes/specialize.h"

namespace ingot::passes {

/// Before any optimisation: fills private variables with marked values, and keeps unused loads alive by
/// passing them to hooks that instrument() removes.
void prepareForSanitizer(llvm::Function& function);

/// Adds the checks and hooks to a kernel that has just reached the specialised form, and fills in its tables.
void instrument(Specialized& specialized, ScalarOptimizer& optimizer);

} // namespace ingot::passes
