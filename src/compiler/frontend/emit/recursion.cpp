#include "compiler/frontend/emit/folding.h"
#include "compiler/frontend/emit/steps.h"

#include <ingot/error.h>

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Instructions.h>

#include <fmt/format.h>

namespace ingot::frontend {

using namespace llvm;

void removeRecursion(Function& kernel) {
  for (Function& function : *kernel.getParent()) {
    const bool callsItself = any_of(function.users(), [&](const User* user) {
      return isa<CallInst>(user) && cast<CallInst>(user)->getFunction() == &function;
    });
    if (callsItself)
      turnTailCallsIntoLoops(function);
  }
  CallGraph calls(*kernel.getParent());
  for (auto component = scc_begin(calls[&kernel]); !component.isAtEnd(); ++component)
    if (component.hasCycle())
      throw CompileError(fmt::format("recursion is not supported in Metal: '{}' calls itself",
                                     demangle(component->front()->getFunction()->getName())));
}

} // namespace ingot::frontend
