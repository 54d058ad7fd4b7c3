// In Metal, control flow decides which lanes take part in a SIMD-group operation. In PTX a mask does, and
// `activemask` is no answer, since lanes that have parted need not have met again. So masks are computed:
//
//     entry:  m0 = ~0
//             m1 = ballot(m0, c)          br c, then, join
//     then:   shuffle(m1, ...)            br join
//     join:   shuffle(m0, ...)            ; all of entry's lanes come here, and the mask makes them wait
//
// A block's mask is that of a dominator whose lanes all reach it (its twin), or else a phi of the masks of
// its edges. The phi is right only if the lanes come by one edge, at one time. Where that is in doubt, as
// after `if (a || b)`, the function is structurised, which gives each such join a twin.
//
// An operation does not wait for lanes that have exited, so a branch straight to the return narrows no mask.
#include "compiler/cuda/members.h"

#include "compiler/cuda/divergence.h"
#include "compiler/cuda/lanes.h"
#include "compiler/passes/access.h"
#include "compiler/passes/pipeline.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace ingot::cuda {
namespace {

struct ControlFlow {
  explicit ControlFlow(const Kernel& kernel)
      : order(&kernel.function), dominators(kernel.function), loops(dominators),
        divergent(divergentBranches(kernel)) {}

  ReversePostOrderTraversal<Function*> order;
  DominatorTree dominators;
  LoopInfo loops;
  DenseSet<const BasicBlock*> divergent;
};

bool onlyReturns(const BasicBlock* block) {
  for (unsigned hops = 0; block && block->size() == 1 && hops < 8; ++hops) {
    if (isa<ReturnInst>(block->front()))
      return true;
    block = block->getSingleSuccessor();
  }
  return false;
}

enum class Exits { Ignored, Counted };

class Masks {
public:
  Masks(const ControlFlow& flow, Exits exits) : flow_(flow), exits_(exits) {
    for (BasicBlock* block : flow.order) {
      State& state = states_[block];
      state.twin = findTwin(block);
      state.isTangled = !state.twin && mayGatherLanes(block);
    }
    for (bool changed = true; changed;) {
      changed = false;
      for (BasicBlock* block : flow.order)
        changed |= inherit(block);
    }
  }

  bool isFull(const BasicBlock* block) const { return !states_.lookup(block).isPartial; }
  bool isTangled(const BasicBlock* block) const { return states_.lookup(block).isTangled; }

  Value* emit(const Kernel& kernel, BasicBlock* block) {
    Builder builder(block, block->begin());
    if (isFull(block))
      return builder.getInt32(allLanes);
    if (BasicBlock* twin = states_[block].twin)
      return emit(kernel, twin);
    if (PHINode* mask = states_[block].mask)
      return mask;
    PHINode* mask = states_[block].mask = builder.CreatePHI(builder.getInt32Ty(), 2, "members");
    for (BasicBlock* predecessor : predecessors(block))
      mask->addIncoming(emitEdge(kernel, predecessor, block), predecessor);
    return mask;
  }

private:
  struct State {
    BasicBlock* twin = nullptr;
    bool isPartial = false;
    /// The mask depends on a phi that lanes may reach separately.
    bool isTangled = false;
    PHINode* mask = nullptr;
    Value* ballot = nullptr;
  };

  bool isIgnored(const BasicBlock* from, const BasicBlock* to) const {
    return exits_ == Exits::Ignored && from->getTerminator()->getNumSuccessors() > 1 && onlyReturns(to);
  }

  bool splits(const BasicBlock* block) const {
    return flow_.divergent.contains(block) &&
           count_if(successors(block), [&](const BasicBlock* to) { return !isIgnored(block, to); }) > 1;
  }

  /// The nearest dominator that runs once for each iteration of the loop that holds `block`.
  BasicBlock* anchorOf(const BasicBlock* block) const {
    const Loop* loop = flow_.loops.getLoopFor(block);
    if (block->isEntryBlock() || flow_.loops.isLoopHeader(block))
      return nullptr;
    const DomTreeNode* node = flow_.dominators.getNode(block)->getIDom();
    while (flow_.loops.getLoopFor(node->getBlock()) != loop)
      node = node->getIDom();
    return node->getBlock();
  }

  BasicBlock* findTwin(const BasicBlock* block) const {
    BasicBlock* anchor = anchorOf(block);
    if (!anchor)
      return nullptr;
    const Loop* loop = flow_.loops.getLoopFor(block);
    SmallPtrSet<const BasicBlock*, 16> seen{anchor, block};
    for (SmallVector<const BasicBlock*> work{anchor}; !work.empty();) {
      const BasicBlock* from = work.pop_back_val();
      if (succ_empty(from))
        return nullptr;
      for (const BasicBlock* to : successors(from)) {
        if (isIgnored(from, to))
          continue;
        if (loop && (to == loop->getHeader() || !loop->contains(to)))
          return nullptr;
        if (seen.insert(to).second)
          work.push_back(to);
      }
    }
    return anchor;
  }

  /// Whether lanes that have parted may come to `block` by different edges or in different iterations.
  bool mayGatherLanes(const BasicBlock* block) const {
    const BasicBlock* anchor = anchorOf(block);
    if (!anchor || block->getUniquePredecessor() == anchor)
      return false;
    SmallPtrSet<const BasicBlock*, 16> seen{block};
    for (SmallVector<const BasicBlock*> work(predecessors(block)); !work.empty();) {
      const BasicBlock* from = work.pop_back_val();
      if (!seen.insert(from).second)
        continue;
      if (splits(from))
        return true;
      if (from != anchor)
        append_range(work, predecessors(from));
    }
    return false;
  }

  bool inherit(BasicBlock* block) {
    State state = states_[block];
    const auto takeFrom = [&](const BasicBlock* source, bool narrows) {
      state.isPartial |= narrows || !isFull(source);
      state.isTangled |= isTangled(source);
    };
    if (state.twin)
      takeFrom(state.twin, false);
    else
      for (const BasicBlock* predecessor : predecessors(block))
        takeFrom(predecessor, splits(predecessor));
    const State before = std::exchange(states_[block], state);
    return state.isPartial != before.isPartial || state.isTangled != before.isTangled;
  }

  Value* emitEdge(const Kernel& kernel, BasicBlock* from, const BasicBlock* to) {
    Value* mask = emit(kernel, from);
    if (!splits(from))
      return mask;
    auto* branch = cast<BranchInst>(from->getTerminator());
    Builder builder(branch);
    Value*& taken = states_[from].ballot;
    if (!taken)
      taken = Warp(kernel, builder, mask).membersWhere(branch->getCondition());
    return branch->getSuccessor(0) == to ? taken : builder.CreateXor(mask, taken);
  }

  const ControlFlow& flow_;
  Exits exits_;
  DenseMap<const BasicBlock*, State> states_;
};

SmallVector<CallInst*> collectiveCalls(const Kernel& kernel) {
  SmallVector<CallInst*> calls;
  for (Instruction& instruction : instructions(kernel.function))
    if (const std::optional<Primitive> primitive = passes::primitiveOf(instruction))
      if (passes::isCollective(*primitive))
        calls.push_back(cast<CallInst>(&instruction));
  return calls;
}

void structurize(const Kernel& kernel) {
  // An address that two blocks have come to share would turn into a phi, and no longer be an access.
  for (Instruction& instruction : instructions(kernel.function))
    if (const std::optional<passes::Access> access = passes::accessOf(instruction))
      passes::addressOf(instruction)->set(Builder(&instruction).Insert(access->call->clone()));
  passes::runPipeline(*kernel.function.getParent(),
                      "function(mergereturn,unify-loop-exits,structurizecfg,loop-simplify)");
}

} // namespace

Collectives resolveMembers(const Kernel& kernel, const Presence& presence) {
  if (collectiveCalls(kernel).empty())
    return {};
  passes::runPipeline(*kernel.function.getParent(),
                      "function(unreachableblockelim,lower-switch,loop-simplify)");
  std::optional<ControlFlow> flow(std::in_place, kernel);
  std::optional<Masks> masks(std::in_place, *flow, Exits::Ignored);

  const auto skipsBarriers = [&] {
    return kernel.blockSize() > simdWidth &&
           any_of(kernel.callsOf(Primitive::ThreadgroupBarrier),
                  [&](CallInst* call) { return !masks->isFull(call->getParent()); });
  };
  Collectives collectives;
  if (skipsBarriers() ||
      any_of(collectiveCalls(kernel), [&](CallInst* call) { return masks->isTangled(call->getParent()); })) {
    structurize(kernel);
    flow.emplace(kernel);
    masks.emplace(*flow, Exits::Ignored);
    collectives.hasPartialBarriers = skipsBarriers();
    if (collectives.hasPartialBarriers)
      masks.emplace(*flow, Exits::Counted);
  }

  const Masks exact(*flow, Exits::Counted);
  for (CallInst* call : collectiveCalls(kernel))
    collectives.calls.push_back({call, masks->emit(kernel, call->getParent()),
                                 presence.hasWholeWarps && exact.isFull(call->getParent())});
  return collectives;
}

} // namespace ingot::cuda
