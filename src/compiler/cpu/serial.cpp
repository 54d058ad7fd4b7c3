#include "compiler/cpu/serial.h"

#include "compiler/cpu/gather_cost.h"

#include <llvm/IR/Dominators.h>

namespace ingot::cpu {
namespace {

using namespace llvm;

/// Vectors repay a gather only with more arithmetic than this.
constexpr size_t operationsPerGather = 6;

bool isFasterSerially(const Loop& loop, const Divergence& divergence) {
  const GatherCost cost = gatherCostOf(loop, divergence);
  return cost.operations < cost.gathers * operationsPerGather &&
         any_of(
             loop.blocks(),
             [&](const BasicBlock* block) {
               return loop.isLoopExiting(block) && divergence.schedule().stepOf(block).diverges;
             });
}

} // namespace

void runSeriallyIfFaster(Function& thread, Geometry& geometry) {
  const DominatorTree dominators(thread);
  const LoopInfo loops(dominators);
  if (loops.empty())
    return;
  const Divergence divergence(thread, geometry.width, Divergence::Scope::Simdgroup);
  if (any_of(loops.getLoopsInPreorder(),
             [&](const Loop* loop) { return loop->isInnermost() && !isFasterSerially(*loop, divergence); }))
    return;

  geometry.isSerial = true;
  Argument* number = parameter(thread, Parameter::Simdgroup);
  number->removeAttr(Attribute::Range);
  IRBuilder<> builder(&*thread.getEntryBlock().begin());
  Value* simdgroup = builder.CreateUDiv(number, builder.getInt32(geometry.width));
  number->replaceUsesWithIf(simdgroup, [&](const Use& use) { return use.getUser() != simdgroup; });
  parameter(thread, Parameter::Lane)->replaceAllUsesWith(builder.CreateAnd(number, geometry.width - 1));
}

} // namespace ingot::cpu
