#pragma once

#include "compiler/passes/pipeline.h"
#include "compiler/passes/specialize.h"

namespace ingot::passes {

/// Metadata on each of the loads that stand for one, of which all but one have an extent of 0.
inline constexpr llvm::StringLiteral alternativeLoad = "ingot.alternative";

enum class Checks { None, BufferLoads, All };

/// Replaces `specialized.kernel` by one that takes the launch block and reaches memory only through accesses,
/// and fills in the names of the objects. The kernel must hold only scalar values.
void lowerAccesses(Specialized& specialized, const KernelInfo& info, const Variant& variant, Checks checks,
                   ScalarOptimizer& optimizer);

} // namespace ingot::passes
