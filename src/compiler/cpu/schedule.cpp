#include "compiler/cpu/schedule.h"

#include "compiler/passes/pipeline.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace ingot::cpu {

using namespace llvm;

void normalizeControlFlow(Function& thread) {
  Module& module = *thread.getParent();
  passes::runPipeline(module, "function(instsimplify,lower-switch,unreachableblockelim)");
  for (BasicBlock& block : thread) {
    if (isa<UnreachableInst>(block.getTerminator()))
      ReplaceInstWithInst(block.getTerminator(), ReturnInst::Create(thread.getContext()));
  }
  passes::runPipeline(module, "function(mergereturn,fix-irreducible,adce,loop-simplify,lcssa)");

  const DominatorTree dominators(thread);
  for (const LoopInfo loops(dominators); const Loop* loop : loops.getLoopsInPreorder()) {
    SmallVector<BasicBlock*> latches;
    loop->getLoopLatches(latches);
    if (latches.size() > 1 || !latches[0]->getSingleSuccessor())
      SplitBlockPredecessors(loop->getHeader(), latches, ".latch");
  }
}

namespace {

/// A topological order in which the blocks of a loop, and those that a block dominates within it, are
/// adjacent. That keeps lanes from waiting across code that has nothing to do with them.
std::vector<BasicBlock*> compactOrder(Function& thread) {
  const DominatorTree dominators(thread);
  const LoopInfo loops(dominators);

  // A block follows its dominator or, if that lies in a loop which the block is outside of, that whole loop.
  DenseMap<BasicBlock*, SmallVector<BasicBlock*, 2>> afterBlock;
  DenseMap<BasicBlock*, SmallVector<BasicBlock*, 2>> afterLoop;
  BasicBlock* exit = nullptr;
  for (BasicBlock* block : ReversePostOrderTraversal(&thread)) {
    if (isa<ReturnInst>(block->getTerminator()))
      exit = block;
    if (block == exit || block->isEntryBlock())
      continue;
    BasicBlock* dominator = dominators.getNode(block)->getIDom()->getBlock();
    const Loop* left = nullptr;
    for (const Loop* loop = loops.getLoopFor(dominator); loop && !loop->contains(block);
         loop = loop->getParentLoop())
      left = loop;
    (left ? afterLoop[left->getHeader()] : afterBlock[dominator]).push_back(block);
  }

  std::vector<BasicBlock*> order;
  SmallVector<BasicBlock*> stack{&thread.getEntryBlock()};
  while (!stack.empty()) {
    order.push_back(stack.pop_back_val());
    append_range(stack, reverse(afterLoop[order.back()]));
    append_range(stack, reverse(afterBlock[order.back()]));
  }
  if (exit && !exit->isEntryBlock())
    order.push_back(exit);
  return order;
}

bool insert(Schedule::StepSet& set, unsigned step) {
  auto* place = lower_bound(set, step);
  if (place != set.end() && *place == step)
    return false;
  set.insert(place, step);
  return true;
}

} // namespace

Schedule::Schedule(Function& thread) {
  for (BasicBlock* block : compactOrder(thread)) {
    indices_[block] = steps_.size();
    steps_.push_back({.block = block});
  }
}

unsigned Schedule::next(unsigned from, ArrayRef<unsigned> targets) const {
  unsigned earliest = steps_[from].waiting.empty() ? steps_.size() : steps_[from].waiting.front();
  for (const unsigned target : targets)
    earliest = std::min(earliest, target);
  return earliest;
}

bool Schedule::propagate(unsigned from, ArrayRef<unsigned> targets) {
  const unsigned to = next(from, targets);
  bool changed = false;
  for (const unsigned step : concat<const unsigned>(ArrayRef(steps_[from].waiting), targets))
    changed |= step != to && insert(steps_[to].waiting, step);
  for (const unsigned target : targets)
    steps_[target].isJoin |= is_contained(steps_[from].waiting, target);
  steps_[to].mayBeEmpty |= targets.size() != 1 || targets[0] != to;
  return changed && to <= from;
}

bool Schedule::addDivergence(function_ref<bool(const BasicBlock&)> diverges) {
  bool added = false;
  for (Step& step : steps_) {
    if (!step.diverges && diverges(*step.block))
      added = step.diverges = true;
  }
  if (!added)
    return false;

  for (Step& step : steps_)
    step = {.block = step.block, .diverges = step.diverges};
  for (bool reachedHeader = true; reachedHeader;) {
    reachedHeader = false;
    for (const auto [index, step] : enumerate(steps_)) {
      if (step.mayBeEmpty && !step.waiting.empty())
        propagate(index, {});
      const auto targets =
          map_to_vector(successors(step.block), [&](BasicBlock* block) { return indexOf(block); });
      if (step.diverges) {
        propagate(index, targets);
        continue;
      }
      for (const unsigned target : targets)
        reachedHeader |= propagate(index, target);
    }
  }
  return true;
}

} // namespace ingot::cpu
