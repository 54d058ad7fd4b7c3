// In most iterations of a loop every access is in bounds, every guard holds and no lane leaves. Those
// iterations are counted in advance, and run in a copy of the loop that tests none of this:
//
//     for (k = lane; k < n; k += 32)              steady = min(what the extent allows, what n allows)
//       sum += inBounds(k) ? x[k] : 0;     ──▶    for (k = lane; steady--; k += 32)
//                                                   sum += x[k];
//                                                 for (; k < n; k += 32)
//                                                   sum += inBounds(k) ? x[k] : 0;
#pragma once

#include <llvm/ADT/StringRef.h>

namespace llvm {
class Function;
}

namespace ingot::cpu {

/// Metadata on the load that looks for an interrupt, which marks a loop that may be long.
constexpr llvm::StringLiteral interruptPoll = "ingot.poll";

/// For widened code with its invariants hoisted. Returns whether it made copies, which want simplifying.
bool addSteadyLoops(llvm::Function& function);

} // namespace ingot::cpu
