// Works from the leaves up, so that a function is simplified once however often it is called.

#include "compiler/passes/inliner.h"

#include "compiler/passes/names.h"
#include "compiler/passes/refusal.h"

#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace ingot::passes {
namespace {

constexpr size_t maxInstructions = 1'000'000;
constexpr unsigned maxCallDepth = 1024;

SmallVector<CallInst*> callsOfDefinitions(Function& function) {
  SmallVector<CallInst*> calls;
  for (Instruction& instruction : instructions(function))
    if (auto* call = dyn_cast<CallInst>(&instruction))
      if (const Function* callee = call->getCalledFunction(); callee && !callee->isDeclaration())
        calls.push_back(call);
  return calls;
}

class Inliner {
public:
  explicit Inliner(const InliningSteps& steps) : steps_(steps) {}

  /// Returns the number of instructions that the function ends up with.
  size_t flatten(Function& function, unsigned depth) {
    if (const auto [known, isNew] = sizes_.try_emplace(&function); !isNew) {
      if (!known->second)
        throw Refusal(
            fmt::format("'{}' is recursive, and Ingot supports no recursion", sourceName(function)));
      return *known->second;
    }
    steps_.prepare(function);
    SmallVector<CallInst*> calls = callsOfDefinitions(function);
    // Simplifying can turn a call through a pointer into a direct one.
    do {
      if (++depth > maxCallDepth)
        throw Refusal(
            fmt::format("calls nest more than {} deep at '{}'", maxCallDepth, sourceName(function)));
      inlineCalls(function, calls, depth);
      steps_.simplify(function);
      calls = callsOfDefinitions(function);
    } while (!calls.empty());
    return *(sizes_[&function] = function.getInstructionCount());
  }

private:
  void inlineCalls(Function& caller, ArrayRef<CallInst*> calls, unsigned depth) {
    size_t size = caller.getInstructionCount();
    for (const CallInst* call : calls)
      size += flatten(*call->getCalledFunction(), depth);
    if (size > maxInstructions)
      throw Refusal(fmt::format("'{}' has {} instructions with its calls inlined, and the limit is {}",
                                sourceName(caller), size, maxInstructions));
    // Inlining moves the rest of the call's block, so going backwards keeps the time linear.
    for (CallInst* call : reverse(calls)) {
      InlineFunctionInfo information;
      const InlineResult result =
          InlineFunction(*call, information, false, nullptr, /*InsertLifetime=*/false);
      if (!result.isSuccess())
        throw Refusal(fmt::format("'{}' cannot be inlined: {}", sourceName(*call->getCalledFunction()),
                                  result.getFailureReason()));
    }
  }

  const InliningSteps& steps_;
  /// Empty while the function is being flattened.
  DenseMap<Function*, std::optional<size_t>> sizes_;
};

} // namespace

void inlineEverything(Function& kernel, const InliningSteps& steps) {
  Inliner(steps).flatten(kernel, 0);
}

} // namespace ingot::passes
