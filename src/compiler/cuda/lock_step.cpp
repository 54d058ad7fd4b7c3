// The lanes of an Apple SIMD-group run in lock-step, and kernels rely on it. Those of a warp do not:
//
//     sums[lane] += sums[lane + 16];
//     simdgroup_barrier();                  // added
//     sums[lane] += sums[lane + 8];
//
// A forward data flow finds the accesses to each object since the last barrier. A barrier is needed before a
// load that follows a store, and before a store that follows an access in another block. Within a block a
// warp issues in order, and stores are not moved up. Lanes that keep to one address of their own need none.
#include "compiler/cuda/lock_step.h"

#include "compiler/passes/access.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>

#include <map>

using namespace llvm;

namespace ingot::cuda {
namespace {

/// Writes to computed places fill an array. They are taken not to overwrite each other unread.
enum class Action { Read, Fill, WriteFixed, Atomic };

Action actionOf(const Instruction& instruction, const passes::Access& access) {
  if (isa<StoreInst>(instruction))
    return isa<Constant>(access.offset) ? Action::WriteFixed : Action::Fill;
  return isa<LoadInst>(instruction) ? Action::Read : Action::Atomic;
}

struct Touch {
  /// Null if it may be any object.
  const Value* object;
  Action action;
  /// Null if it may be any offset.
  const Value* offset;
  /// Null if it may be any block.
  const BasicBlock* block;
};

/// What has happened since the last barrier: at most one Touch for each object and action.
class Pending {
public:
  /// Returns whether that changed anything.
  bool add(const Touch& touch) {
    const auto [entry, isNew] = touches_.try_emplace({touch.object, touch.action}, touch);
    const Touch before = entry->second;
    if (before.offset != touch.offset)
      entry->second.offset = nullptr;
    if (before.block != touch.block)
      entry->second.block = nullptr;
    return isNew || before.offset != entry->second.offset || before.block != entry->second.block;
  }

  /// Lanes that come straight from `from` to `to` go on in order, as if it were one block.
  bool addAcross(const Pending& other, const BasicBlock* from, const BasicBlock* to) {
    bool changed = false;
    for (Touch touch : make_second_range(other.touches_)) {
      touch.block = touch.block == from && to->getSinglePredecessor() ? to : nullptr;
      changed |= add(touch);
    }
    return changed;
  }

  bool conflictsWith(const Touch& next) const {
    return any_of(make_second_range(touches_), [&](const Touch& earlier) {
      if (earlier.object && next.object && earlier.object != next.object)
        return false;
      if (earlier.offset && earlier.offset == next.offset && earlier.object)
        return false;
      if (earlier.action == next.action && next.action != Action::WriteFixed)
        return false;
      return next.action == Action::Read || earlier.block != next.block;
    });
  }

private:
  std::map<std::pair<const Value*, Action>, Touch> touches_;
};

std::optional<Touch> touchOf(Instruction& instruction, const LoopInfo& loops) {
  const std::optional<passes::Access> access = passes::accessOf(instruction);
  if (!access || access->base->getType()->getPointerAddressSpace() != passes::threadgroupSpace)
    return std::nullopt;
  const auto* offset = dyn_cast<Instruction>(access->offset);
  // The same offset is another address in another iteration, and a constant one is every lane's.
  const bool isOwnAddress = offset && !loops.getLoopFor(offset->getParent());
  const Value* object = getUnderlyingObject(access->base);
  if (const auto* dynamicMemory = dyn_cast<CallInst>(object))
    object = dynamicMemory->getCalledOperand();
  return Touch{.object = isa<PHINode, SelectInst>(object) ? nullptr : object,
               .action = actionOf(instruction, *access),
               .offset = isOwnAddress ? offset : nullptr,
               .block = instruction.getParent()};
}

bool isBarrier(const Instruction& instruction) {
  const std::optional<Primitive> primitive = passes::primitiveOf(instruction);
  return primitive == Primitive::ThreadgroupBarrier || primitive == Primitive::SimdgroupBarrier;
}

void addBarrierBefore(Instruction& instruction) {
  Builder builder(&instruction);
  passes::emitPrimitive(builder, Primitive::SimdgroupBarrier, builder.getInt32(0));
}

/// One barrier before a loop is cheaper than one in it.
bool needsBarrierBefore(const Loop& loop, const Pending& pending, const LoopInfo& loops) {
  for (BasicBlock* block : loop.blocks())
    for (Instruction& instruction : *block)
      if (const std::optional<Touch> touch = touchOf(instruction, loops);
          touch && pending.conflictsWith(*touch))
        return true;
  return false;
}

} // namespace

void keepLockStep(const Kernel& kernel) {
  const DominatorTree dominators(kernel.function);
  const LoopInfo loops(dominators);
  const ReversePostOrderTraversal<Function*> order(&kernel.function);
  std::map<const BasicBlock*, Pending> atEntry;

  for (bool changed = true; changed;) {
    changed = false;
    for (BasicBlock* block : order) {
      Pending pending = atEntry[block];
      for (Instruction& instruction : *block) {
        if (isBarrier(instruction))
          pending = {};
        const std::optional<Touch> touch = touchOf(instruction, loops);
        if (!touch)
          continue;
        if (pending.conflictsWith(*touch)) {
          addBarrierBefore(instruction);
          pending = {};
        }
        pending.add(*touch);
      }

      const BasicBlock* next = block->getSingleSuccessor();
      const Loop* loop = next ? loops.getLoopFor(next) : nullptr;
      if (loop && !loop->contains(block) && needsBarrierBefore(*loop, pending, loops)) {
        addBarrierBefore(*block->getTerminator());
        pending = {};
      }
      for (const BasicBlock* successor : successors(block))
        changed |= atEntry[successor].addAcross(pending, block, successor);
    }
  }
}

} // namespace ingot::cuda
