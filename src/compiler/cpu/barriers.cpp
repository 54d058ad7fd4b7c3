#include "compiler/cpu/barriers.h"

#include "compiler/cpu/divergence.h"
#include "compiler/passes/primitives.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

namespace ingot::cpu {
namespace {

using namespace llvm;
using passes::Primitive;

/// No combination of metal::mem_flags.
constexpr uint32_t yieldFlags = UINT32_MAX;

/// Whether what decides to leave the loop is read afresh from memory that another thread may write.
bool maySpin(const Loop& loop) {
  SmallVector<const Value*> pending;
  for (const BasicBlock* block : loop.blocks())
    pending.push_back(block->getTerminator());
  SmallPtrSet<const Value*, 16> seen;
  while (!pending.empty()) {
    const auto* value = dyn_cast<Instruction>(pending.pop_back_val());
    if (!value || !loop.contains(value) || !seen.insert(value).second)
      continue;
    if (value->isAtomic() || value->isVolatile())
      return true;
    append_range(pending, value->operand_values());
  }
  return false;
}

} // namespace

Turns arrangeTurns(Function& thread, const Geometry& geometry) {
  SmallVector<Instruction*> barriers;
  for (Instruction& instruction : instructions(thread)) {
    if (passes::primitiveOf(instruction) == Primitive::ThreadgroupBarrier)
      barriers.push_back(&instruction);
  }
  if (geometry.maxSimdgroups() == 1) {
    for (Instruction* barrier : barriers) {
      IRBuilder<> builder(barrier);
      passes::emitPrimitive(builder, Primitive::SimdgroupBarrier, barrier->getOperand(0));
      barrier->eraseFromParent();
    }
    return Turns::None;
  }

  bool yields = false;
  const DominatorTree dominators(thread);
  for (const LoopInfo loops(dominators); const Loop* loop : loops.getLoopsInPreorder()) {
    if (!maySpin(*loop))
      continue;
    IRBuilder<> builder(loop->getLoopLatch()->getTerminator());
    passes::emitPrimitive(builder, Primitive::ThreadgroupBarrier, builder.getInt32(yieldFlags));
    yields = true;
  }
  if (yields || barriers.empty())
    return yields ? Turns::Independent : Turns::None;

  const Divergence divergence(thread, geometry.width, Divergence::Scope::Threadgroup);
  const auto isReachedByAll = [&](const Instruction* barrier) {
    return divergence.schedule().stepOf(barrier->getParent()).waiting.empty();
  };
  return all_of(barriers, isReachedByAll) ? Turns::InStep : Turns::Independent;
}

bool isYield(const CallInst& barrier) {
  const auto* flags = dyn_cast<ConstantInt>(barrier.getArgOperand(0));
  return flags && flags->equalsInt(yieldFlags);
}

} // namespace ingot::cpu
