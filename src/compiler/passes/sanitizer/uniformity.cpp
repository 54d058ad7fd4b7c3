// Marks each instruction whose value may differ between the threads of a threadgroup, or which only some of
// them may reach. A barrier that is left unmarked needs no watching:
//
//   for (stride = 128; stride > 0; stride /= 2) {
//     if (index < stride)                             marked
//       partial[index] += partial[index + stride];    marked
//     barrier();
//   }

#include "compiler/passes/access.h"
#include "compiler/passes/primitives.h"
#include "compiler/passes/sanitizer/checks.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace ingot::passes {
namespace {

bool differsByItself(Instruction& instruction) {
  if (const std::optional<Primitive> primitive = primitiveOf(instruction))
    return !is_contained({Primitive::ThreadgroupPosition, Primitive::ThreadgroupSize, Primitive::Access,
                          Primitive::ThreadgroupBarrier, Primitive::ThreadgroupMemory},
                         *primitive);
  return accessOf(instruction) && !instruction.hasMetadata(LLVMContext::MD_invariant_load);
}

/// The blocks from `branch` up to where its paths meet again, and the phis there.
void markDependents(BasicBlock& branch, const PostDominatorTree& tree, SetVector<Value*>& marked) {
  BasicBlock* meeting = tree.getNode(&branch)->getIDom()->getBlock();
  if (meeting)
    marked.insert_range(make_pointer_range(meeting->phis()));
  SmallVector<BasicBlock*> pending(successors(&branch));
  while (!pending.empty())
    if (BasicBlock* block = pending.pop_back_val(); block != meeting && marked.insert(block)) {
      marked.insert_range(make_pointer_range(*block));
      append_range(pending, successors(block));
    }
}

} // namespace

bool barriersMayDiverge(Function& kernel, ScalarOptimizer& optimizer) {
  const PostDominatorTree& tree = optimizer.analyze().getResult<PostDominatorTreeAnalysis>(kernel);
  SetVector<Value*> marked;
  marked.insert_range(make_pointer_range(make_filter_range(instructions(kernel), differsByItself)));
  for (size_t next = 0; next < marked.size(); ++next) {
    auto* instruction = dyn_cast<Instruction>(marked[next]);
    if (!instruction)
      continue;
    if (primitiveOf(*instruction) == Primitive::ThreadgroupBarrier)
      return true;
    marked.insert_range(instruction->users());
    if (instruction->isTerminator() && instruction->getNumSuccessors() > 1)
      markDependents(*instruction->getParent(), tree, marked);
  }
  return false;
}

} // namespace ingot::passes
