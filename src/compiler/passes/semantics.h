#pragma once

namespace llvm {
class Function;
}

namespace ingot::passes {

/// Replaces what C++ leaves undefined by what Metal does. It must come before any optimisation.
void applyMetalSemantics(llvm::Function& function);

/// Makes every undefined value zero and every `unreachable` a return, so that LLVM draws no conclusion from
/// them.
void defineUndefined(llvm::Function& function);

} // namespace ingot::passes
