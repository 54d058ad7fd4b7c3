// Turns the thread function into one for a whole SIMD-group, block by block in the order of the Schedule.
//
//     if (x < 0)                  taken = mask & movemask(x < 0)
//       y = f(x);        ──▶      if (taken != 0)
//     use(y);                       y = blend(taken, f(x), y)
//                                 use(y)
//
// A block runs only if it has lanes, so whatever is uniform in it stays scalar and needs no guard. Masks and
// phis are variables at first, which become SSA values at the end.
#pragma once

#include "compiler/cpu/machine.h"
#include "compiler/cpu/simdgroup.h"

namespace ingot::cpu {

/// The widened function returns whether it was interrupted, and still calls the barrier primitive.
llvm::Function& widen(llvm::Function& thread, const Geometry& geometry, const Isa& isa);

} // namespace ingot::cpu
