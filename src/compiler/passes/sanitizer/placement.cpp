// The vectoriser joins neighbouring accesses into whole vectors only if no check stands between them. So the
// checks of loads wait for the next side effect, and those of a vector's stores all come before the first:
//
//   load a.x; load a.y; check a.x; check a.y; check b.x; check b.y; store b.x; store b.y
//
// Other stores are checked one at a time, since a check looks at what its store is about to overwrite.

#include "compiler/passes/sanitizer/placement.h"

#include "compiler/passes/access.h"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace ingot::passes {
namespace {

/// Whether `next` stores the component after `parts`. Within one aligned vector, no lane's component can be
/// another lane's other component.
bool continuesVector(ArrayRef<Instruction*> parts, Instruction& next, ScalarEvolution& evolution) {
  const auto* first = parts.empty() ? nullptr : dyn_cast<StoreInst>(parts.front());
  const auto* store = dyn_cast<StoreInst>(&next);
  if (!first || !store || !first->isSimple() || !store->isSimple() ||
      first->getParent() != next.getParent() || accessedType(*first) != accessedType(next))
    return false;
  const Access start = *accessOf(*parts.front()), access = *accessOf(next);
  const uint64_t distance = parts.size() * next.getDataLayout().getTypeStoreSize(accessedType(next));
  return start.base == access.base && distance < first->getAlign().value() &&
         none_of(
             make_range(std::next(parts.back()->getIterator()), next.getIterator()),
             [](const Instruction& between) { return between.mayReadOrWriteMemory(); }) &&
         evolution.computeConstantDifference(evolution.getSCEV(access.offset),
                                             evolution.getSCEV(start.offset)) == APInt(64, distance);
}

/// Moves the stores of each vector down to its last. Returns for each access the first of its vector, or
/// itself.
DenseMap<Instruction*, Instruction*> gatherVectors(ArrayRef<Instruction*> accesses,
                                                   ScalarEvolution& evolution) {
  DenseMap<Instruction*, Instruction*> firstOf;
  SmallVector<Instruction*> parts;
  for (Instruction* access : accesses) {
    if (!continuesVector(parts, *access, evolution))
      parts.clear();
    for (Instruction* part : parts)
      for (Instruction* moved : {static_cast<Instruction*>(accessOf(*part)->call), part})
        moved->moveBefore(accessOf(*access)->call->getIterator());
    parts.push_back(access);
    firstOf[access] = parts.front();
  }
  return firstOf;
}

} // namespace

SmallVector<PlacedCheck> placeChecks(Function& kernel, ArrayRef<Instruction*> accesses,
                                     ScalarOptimizer& optimizer) {
  const auto firstOf =
      gatherVectors(accesses, optimizer.analyze().getResult<ScalarEvolutionAnalysis>(kernel));
  optimizer.analyze();
  SmallVector<PlacedCheck> checks;
  SmallVector<Instruction*> waiting;
  for (Instruction& instruction : instructions(kernel)) {
    if (firstOf.contains(&instruction))
      waiting.push_back(&instruction);
    if (!instruction.isTerminator() && !instruction.mayHaveSideEffects())
      continue;
    const std::optional<Access> access = accessOf(*firstOf.lookup_or(&instruction, &instruction));
    for (Instruction* next : std::exchange(waiting, {}))
      checks.push_back({next, access ? access->call : &instruction});
  }
  return checks;
}

} // namespace ingot::passes
