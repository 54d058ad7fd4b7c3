#include "compiler/frontend/emit/folding.h"
#include "compiler/frontend/emit/steps.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Operator.h>

namespace ingot::frontend {

using namespace llvm;

void applyMathMode(GeneratedKernel& kernel, bool fastMath) {
  replaceCalls(*kernel.module, "__ingot_fast_math", [&](CallInst&) { return fastMath; });

  // `a * b + c` on vectors is two calls of the library, which was compiled once for all modes.
  for (Function* function : kernel.operators) {
    inlineAllCalls(*function);
    for (Instruction& instruction : instructions(*function))
      if (isa<FPMathOperator>(instruction))
        instruction.copyFastMathFlags(kernel.operatorFlags);
  }

  // Clang has no pragma for these two.
  for (Function& function : *kernel.module) {
    for (Instruction& instruction : instructions(function)) {
      if (isa<FPMathOperator>(instruction) && instruction.hasAllowReassoc()) {
        instruction.setHasNoSignedZeros(true);
        instruction.setHasApproxFunc(true);
      }
    }
  }
}

} // namespace ingot::frontend
