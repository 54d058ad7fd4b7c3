// The hardware's compiler predicates `i < n ? in[i] : 0`, so that several such loads are in flight together,
// but not once the load has a predicate of its own. So the two conditions are joined here:
//
//     if (i < n) { @(i < limit) ld x }        =>        @(i < n && i < limit) ld x
#include "compiler/cuda/conditional_loads.h"

#include "compiler/passes/access.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace ingot::cuda {
namespace {

constexpr size_t mostInstructions = 16;

/// The one load of a block, if the rest of it is harmless.
Instruction* onlyLoadOf(const Kernel& kernel, Alignments& alignments, BasicBlock& block) {
  Instruction* found = nullptr;
  for (Instruction& instruction : drop_end(block)) {
    const std::optional<passes::Access> access = passes::accessOf(instruction);
    if (!access) {
      if (!kernel.blockOffsetOf(instruction) && !isSafeToSpeculativelyExecute(&instruction))
        return nullptr;
      continue;
    }
    const auto* load = dyn_cast<LoadInst>(&instruction);
    if (!load || !load->isSimple() || !access->isChecked() || found ||
        std::min(alignments.of(access->base), alignments.of(access->offset)) <
            block.getDataLayout().getTypeStoreSize(load->getType()))
      return nullptr;
    found = &instruction;
  }
  return found;
}

} // namespace

LoadConditions flattenConditionalLoads(const Kernel& kernel, Alignments& alignments) {
  LoadConditions conditions;
  for (BasicBlock& block : make_early_inc_range(kernel.function)) {
    BasicBlock *head = block.getSinglePredecessor(), *join = block.getSingleSuccessor();
    auto* branch = head ? dyn_cast<BranchInst>(head->getTerminator()) : nullptr;
    if (!branch || !join || !is_contained(successors(head), join) || block.size() > mostInstructions)
      continue;
    const Instruction* load = onlyLoadOf(kernel, alignments, block);
    if (!load || conditions.contains(load))
      continue;

    Builder builder(branch);
    Value* condition = branch->getSuccessor(0) == &block ? branch->getCondition()
                                                         : builder.CreateNot(branch->getCondition());
    conditions[load] = condition;
    head->splice(branch->getIterator(), &block, block.begin(), block.getTerminator()->getIterator());
    for (PHINode& phi : join->phis())
      phi.setIncomingValueForBlock(head, builder.CreateSelect(condition, phi.getIncomingValueForBlock(&block),
                                                              phi.getIncomingValueForBlock(head)));
    builder.CreateBr(join);
    branch->eraseFromParent();
    DeleteDeadBlock(&block, nullptr, true);
  }
  return conditions;
}

} // namespace ingot::cuda
