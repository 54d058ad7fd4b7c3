#pragma once

namespace llvm {
class Function;
}

namespace ingot::passes {

/// Replaces what C++ leaves undefined by what Metal does. It must come before any optimisation.
void applyMetalSemantics(llvm::Function& function);

/// A `bool` that is only copied keeps its byte, even one that is neither 0 nor 1, as programs that view other
/// data as `bool` expect. It must come after inlining and before `instcombine`.
void copyBoolsAsBytes(llvm::Function& function);

/// Makes every undefined value zero and every `unreachable` a return, so that LLVM draws no conclusion from
/// them.
void defineUndefined(llvm::Function& function);

} // namespace ingot::passes
