// ScalarEvolution knows how a loop's variables move but not which branch was taken, and LazyValueInfo the
// reverse. A tree reduction needs both at once to show that `i + s` is below 256:
//
//   for (uint s = 128; s > 0; s >>= 1)
//     if (i < s)
//       sums[i] += sums[i + s];

#include "compiler/passes/ranges.h"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ingot::passes {
namespace {
constexpr unsigned maxDepth = 10;
}

RangeAnalysis::RangeAnalysis(Function& function, const DominatorTree& dominators, ScalarEvolution& evolution)
    : dominators_(dominators), evolution_(evolution) {
  for (BasicBlock& block : function) {
    auto* branch = dyn_cast<BranchInst>(block.getTerminator());
    if (!branch || !branch->isConditional() || branch->getSuccessor(0) == branch->getSuccessor(1))
      continue;
    learn(branch->getCondition(), true, {&block, branch->getSuccessor(0)}, 0);
    learn(branch->getCondition(), false, {&block, branch->getSuccessor(1)}, 0);
  }
}

void RangeAnalysis::learn(Value* condition, bool isTrue, const BasicBlockEdge& edge, unsigned depth) {
  Value *left = nullptr, *right = nullptr;
  if (depth > maxDepth)
    return;
  if (match(condition, m_Not(m_Value(left))))
    return learn(left, !isTrue, edge, depth + 1);
  if (isTrue ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
             : match(condition, m_LogicalOr(m_Value(left), m_Value(right)))) {
    learn(left, isTrue, edge, depth + 1);
    return learn(right, isTrue, edge, depth + 1);
  }

  const auto* comparison = dyn_cast<ICmpInst>(condition);
  if (!comparison || !comparison->getOperand(0)->getType()->isIntegerTy())
    return;
  const auto record = [&](Value* value, CmpInst::Predicate relation, Value* other) {
    if (isa<Constant>(value))
      return;
    facts_[value].push_back({edge, APInt::getZero(value->getType()->getIntegerBitWidth()), relation, other});
    const APInt* addend = nullptr;
    if (Value* summand = nullptr; match(value, m_AddLike(m_Value(summand), m_APInt(addend))))
      facts_[summand].push_back({edge, *addend, relation, other});
  };
  const CmpInst::Predicate relation = isTrue ? comparison->getPredicate() : comparison->getInversePredicate();
  record(comparison->getOperand(0), relation, comparison->getOperand(1));
  record(comparison->getOperand(1), CmpInst::getSwappedPredicate(relation), comparison->getOperand(0));
}

ConstantRange RangeAnalysis::rangeAt(Value* value, Place place, unsigned depth) {
  if (const auto* constant = dyn_cast<ConstantInt>(value))
    return constant->getValue();
  // The full range stays for a value that is met again on the way, which ends cycles.
  ConstantRange range = ConstantRange::getFull(value->getType()->getIntegerBitWidth());
  if (depth > maxDepth)
    return range;
  const std::tuple key{value, place.block, place.successor};
  if (const auto [known, isNew] = known_.try_emplace(key, range); !isNew)
    return known->second;

  if (auto* instruction = dyn_cast<Instruction>(value))
    range = rangeFromOperands(*instruction, place, depth + 1);
  if (const auto facts = facts_.find(value); facts != facts_.end())
    for (const Fact& fact : facts->second)
      if ((fact.edge.getStart() == place.block && fact.edge.getEnd() == place.successor) ||
          dominators_.dominates(fact.edge, place.block)) {
        const ConstantRange other = rangeAt(fact.other, place, depth + 1);
        range = range.intersectWith(
            ConstantRange::makeAllowedICmpRegion(fact.relation, other).subtract(fact.addend));
      }
  return known_.find(key)->second = range;
}

ConstantRange RangeAnalysis::rangeFromOperands(Instruction& instruction, Place place, unsigned depth) {
  const unsigned width = instruction.getType()->getIntegerBitWidth();
  const auto operand = [&](unsigned index) { return rangeAt(instruction.getOperand(index), place, depth); };

  if (const auto* binary = dyn_cast<BinaryOperator>(&instruction)) {
    const ConstantRange left = operand(0), right = operand(1);
    const ConstantRange result = left.binaryOp(binary->getOpcode(), right);
    return match(binary, m_DisjointOr(m_Value(), m_Value())) ? result.intersectWith(left.add(right)) : result;
  }
  if (isa<ZExtInst, SExtInst, TruncInst>(instruction))
    return operand(0).castOp(cast<CastInst>(instruction).getOpcode(), width);
  if (isa<SelectInst>(instruction))
    return operand(1).unionWith(operand(2));
  if (const auto* extremum = dyn_cast<MinMaxIntrinsic>(&instruction))
    return ConstantRange::intrinsic(extremum->getIntrinsicID(), {operand(0), operand(1)});

  const SCEV* evolution = evolution_.getSCEV(&instruction);
  ConstantRange range =
      evolution_.getUnsignedRange(evolution).intersectWith(evolution_.getSignedRange(evolution));
  const auto* phi = dyn_cast<PHINode>(&instruction);
  if (!phi)
    return range;
  ConstantRange incoming = ConstantRange::getEmpty(width);
  for (const Use& use : phi->incoming_values())
    incoming = incoming.unionWith(rangeAt(use, {phi->getIncomingBlock(use), phi->getParent()}, depth));
  return range.intersectWith(incoming);
}

} // namespace ingot::passes
