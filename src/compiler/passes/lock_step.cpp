// Two things that hold for one thread do not hold for a lane.
//
// A store to threadgroup memory changes more than its own address, because the other lanes store too. Each is
// followed by a call that may touch the whole array, so that `b` is loaded again here:
//
//   a = s[i + 1];  s[i] = x;  b = s[i + 1];
//
// And a jump that is certain may not be taken early, because lanes meet where paths join. Threading `done`
// would move this sum out of the loop, to where the lanes of all iterations arrive together, so each join of
// such a loop gets a call that cannot be duplicated:
//
//   while (!done) { if (key == simd_broadcast_first(key)) { sum = simd_sum(x); done = true; } }

#include "compiler/passes/lock_step.h"

#include "compiler/passes/access.h"
#include "compiler/passes/primitives.h"
#include "compiler/passes/provenance.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace ingot::passes {
namespace {

constexpr StringLiteral pinPrefix = "ingot.pin.";

bool isSimdOperation(const Instruction& instruction) {
  const std::optional<Primitive> primitive = primitiveOf(instruction);
  return primitive && isCollective(*primitive) && primitive != Primitive::Hook &&
         !instruction.getType()->isVoidTy();
}

Function* declarePin(Module& module, const Twine& name, ArrayRef<Type*> parameters, MemoryEffects effects) {
  auto* type = FunctionType::get(Type::getVoidTy(module.getContext()), parameters, false);
  auto* pin = cast<Function>(module.getOrInsertFunction((pinPrefix + name).str(), type).getCallee());
  pin->setMemoryEffects(effects);
  pin->setDoesNotThrow();
  pin->setWillReturn();
  pin->setConvergent();
  return pin;
}

Value* addressWrittenBy(Instruction& instruction) {
  if (const auto* fill = dyn_cast<MemIntrinsic>(&instruction))
    return fill->getRawDest();
  const Use* address = addressOf(instruction);
  return address && !isa<LoadInst>(instruction) ? address->get() : nullptr;
}

void pinThreadgroupStores(Function& function) {
  Provenance provenance;
  const auto isInThreadgroupMemory = [](const Value* root) {
    return root->getType()->getPointerAddressSpace() == threadgroupSpace;
  };
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    Value* address = addressWrittenBy(instruction);
    if (!address || none_of(provenance.rootsOf(address), isInThreadgroupMemory))
      continue;
    Type* type = address->getType();
    Function* pin = declarePin(*function.getParent(), "store.p" + Twine(type->getPointerAddressSpace()), type,
                               MemoryEffects::argMemOnly());
    IRBuilder<>(instruction.getNextNode()).CreateCall(pin, address);
  }
}

void pinJoins(Function& function, ScalarOptimizer& optimizer) {
  if (none_of(instructions(function), isSimdOperation))
    return;
  optimizer.run(function, "loop-simplify");
  FunctionAnalysisManager& analyses = optimizer.analyze();
  const LoopInfo& loops = analyses.getResult<LoopAnalysis>(function);
  const DominatorTree& dominators = analyses.getResult<DominatorTreeAnalysis>(function);

  SmallPtrSet<const Loop*, 4> sensitive;
  for (const BasicBlock& block : function)
    if (const Loop* loop = loops.getLoopFor(&block); loop && loop->getLoopLatch())
      if (!dominators.dominates(&block, loop->getLoopLatch()) && any_of(block, isSimdOperation))
        sensitive.insert(loop);
  for (BasicBlock& block : function)
    if (sensitive.contains(loops.getLoopFor(&block)) && !loops.isLoopHeader(&block) &&
        !block.getSinglePredecessor())
      IRBuilder<>(&block, block.getFirstInsertionPt())
          .CreateCall(declarePin(*function.getParent(), "join", {}, MemoryEffects::inaccessibleMemOnly()));
  optimizer.analyze();
}

} // namespace

void pinLockStep(Function& function, ScalarOptimizer& optimizer) {
  pinThreadgroupStores(function);
  pinJoins(function, optimizer);
}

void unpinLockStep(Module& module) {
  for (Function& function : make_early_inc_range(module)) {
    if (!function.getName().starts_with(pinPrefix))
      continue;
    for (User* call : make_early_inc_range(function.users()))
      cast<Instruction>(call)->eraseFromParent();
    function.eraseFromParent();
  }
}

void eraseUnusedSimdOperations(Function& function) {
  for (BasicBlock& block : reverse(function))
    for (Instruction& instruction : make_early_inc_range(reverse(block)))
      if (instruction.use_empty() &&
          (isSimdOperation(instruction) || isInstructionTriviallyDead(&instruction)))
        instruction.eraseFromParent();
}

} // namespace ingot::passes
