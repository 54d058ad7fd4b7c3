#include "compiler/cpu/barriers.h"

#include "compiler/cpu/divergence.h"
#include "compiler/cpu/sum.h"
#include "compiler/passes/access.h"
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

void insertTurn(Instruction& before, bool yields) {
  IRBuilder<> builder(&before);
  passes::emitPrimitive(builder, Primitive::ThreadgroupBarrier, builder.getInt32(yields ? yieldFlags : 0));
}

/// Shipped kernels have all SIMD-groups read the same places after a barrier, and then overwrite them with no
/// barrier between. On a GPU the reads are long over by then, so here too all must have read first.
void finishSharedReads(Function& thread, const Divergence& inThreadgroup, unsigned width, Turns turns) {
  std::optional<Divergence> inSimdgroup;
  const auto isSameForAll = [&](Value* offset) {
    if (!inSimdgroup)
      inSimdgroup.emplace(thread, width, Divergence::Scope::Simdgroup);
    const Sum sum(offset);
    return all_of(make_first_range(sum.terms), [&](Value* term) {
      return inThreadgroup.isUniform(term) || inSimdgroup->shapeOf(term).isConstant();
    });
  };

  SmallVector<passes::Access> reads;
  // The last place at which all SIMD-groups can take turns, and how many of the reads come before it.
  Instruction* turn = nullptr;
  size_t readsBeforeTurn = 0;
  for (const Schedule::Step& step : inThreadgroup.schedule().steps()) {
    for (Instruction& instruction : make_range(step.block->getFirstNonPHIIt(), step.block->end())) {
      if (passes::primitiveOf(instruction) == Primitive::ThreadgroupBarrier) {
        reads.clear();
        readsBeforeTurn = 0;
      }
      if (readsBeforeTurn < reads.size() && (step.waiting.empty() || turns == Turns::Independent) &&
          !passes::accessOf(instruction)) {
        turn = &instruction;
        readsBeforeTurn = reads.size();
      }
      const auto access = passes::accessOf(instruction);
      if (!access || instruction.isAtomic() || !inThreadgroup.isUniform(access->base) ||
          access->base->getType()->getPointerAddressSpace() != passes::threadgroupSpace)
        continue;
      const auto isOverwritten = [&](const passes::Access& read) {
        return read.base == access->base && isSameForAll(read.offset);
      };
      if (isa<LoadInst>(instruction)) {
        reads.push_back(*access);
      } else if (any_of(ArrayRef(reads).take_front(readsBeforeTurn), isOverwritten)) {
        insertTurn(*turn, turns == Turns::Independent);
        reads.erase(reads.begin(), reads.begin() + std::exchange(readsBeforeTurn, 0));
      }
    }
  }
}

} // namespace

Turns arrangeTurns(Function& thread, const Geometry& geometry, bool forgivesRaces) {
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
    insertTurn(*loop->getLoopLatch()->getTerminator(), true);
    yields = true;
  }
  if (barriers.empty())
    return yields ? Turns::Independent : Turns::None;

  const Divergence divergence(thread, geometry.width, Divergence::Scope::Threadgroup);
  const auto isReachedByAll = [&](const Instruction* barrier) {
    return divergence.schedule().stepOf(barrier->getParent()).waiting.empty();
  };
  const Turns turns = !yields && all_of(barriers, isReachedByAll) ? Turns::InStep : Turns::Independent;
  if (forgivesRaces)
    finishSharedReads(thread, divergence, geometry.width, turns);
  return turns;
}

bool isYield(const CallInst& barrier) {
  const auto* flags = dyn_cast<ConstantInt>(barrier.getArgOperand(0));
  return flags && flags->equalsInt(yieldFlags);
}

} // namespace ingot::cpu
