#pragma once

#include "compiler/passes/specialize.h"

namespace ingot::passes {

/// Replaces the primitives whose values the variant or the target fixes, and tells LLVM the ranges of the
/// others and which arguments are always safe to read.
void foldVariant(llvm::Function& kernel, const KernelInfo& info, const Variant& variant,
                 const Tuning& tuning);

/// The bytes behind an argument's pointer that every valid launch provides.
uint64_t guaranteedSize(const KernelInfo& info, const Variant& variant, unsigned argument);

} // namespace ingot::passes
