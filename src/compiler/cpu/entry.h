// Builds the entry point: a loop over threadgroups, in which the SIMD-groups take turns region by region.
#pragma once

#include "compiler/cpu/barriers.h"
#include "compiler/cpu/machine.h"

namespace ingot::cpu {

/// Replaces the SIMD-group function. What it saves between turns goes to scratch memory after `scratchUsed`
/// bytes; returns how many are used then.
uint64_t buildEntry(llvm::Function& simdgroup, const Geometry& geometry, const Isa& isa, Turns turns,
                    uint64_t scratchUsed);

} // namespace ingot::cpu
