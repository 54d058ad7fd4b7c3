#pragma once

#include "compiler/passes/pipeline.h"
#include "compiler/passes/specialize.h"

namespace ingot::passes {

/// Replaces `specialized.kernel` by one that takes the launch block and reaches memory only through accesses,
/// and fills in the names of the objects. The kernel must hold only scalar values.
void lowerAccesses(Specialized& specialized, const KernelInfo& info, const Variant& variant,
                   bool checksBounds, ScalarOptimizer& optimizer);

} // namespace ingot::passes
