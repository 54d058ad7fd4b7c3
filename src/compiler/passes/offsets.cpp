// Where pointers merge, what their offsets have in common stays outside the phi. A pointer that each thread
// advances from its own start thus becomes that start plus a counter which is the same in every thread:
//
//   %p = phi [ gep(%a, %thread), %entry ], [ %q, %loop ]   =>   %i = phi [ 0, %entry ], [ %i + 128, %loop ]
//   %q = gep(%p, 128)                                           offset of %p: %thread + %i

#include "compiler/passes/offsets.h"

#include "compiler/passes/provenance.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace ingot::passes {
namespace {

/// A longer sum is folded into one term, which keeps the work linear.
constexpr size_t maxTerms = 8;

LinearSum commonPart(LinearSum sum, const LinearSum& other) {
  erase_if(sum.terms, [&](const LinearSum::Term& term) { return !is_contained(other.terms, term); });
  if (sum.constant != other.constant)
    sum.constant = 0;
  return sum;
}

} // namespace

void LinearSum::add(Value* value, uint64_t scale) {
  if (const auto* number = dyn_cast<ConstantInt>(value)) {
    constant += number->getSExtValue() * scale;
    return;
  }
  auto* term = find_if(terms, [&](const Term& candidate) { return candidate.value == value; });
  if (term == terms.end())
    term = &terms.emplace_back(Term{value, 0});
  term->scale += scale;
  if (term->scale == 0)
    terms.erase(term);
}

void LinearSum::add(const LinearSum& other, uint64_t scale) {
  constant += other.constant * scale;
  for (const Term& term : other.terms)
    add(term.value, term.scale * scale);
}

Offsets::Offsets(Function& function, Roots roots) : function_(function), roots_(roots) {
  SmallVector<Instruction*> pointers;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    order_.try_emplace(block, order_.size());
    for (Instruction& instruction : *block)
      if (instruction.getType()->isPointerTy() &&
          (isa<PHINode, SelectInst>(instruction) || Provenance::parentOf(&instruction)))
        pointers.push_back(&instruction);
  }
  for (Instruction* pointer : pointers)
    sums_.try_emplace(pointer, derive(*pointer));
  for (const Merge& merge : merges_)
    for (const Use& incoming : merge.pointer->incoming_values()) {
      BasicBlock* predecessor = merge.pointer->getIncomingBlock(incoming);
      const int earlier = merge.remainder->getBasicBlockIndex(predecessor);
      merge.remainder->addIncoming(earlier >= 0
                                       ? merge.remainder->getIncomingValue(earlier)
                                       : emitRemainder(incoming, merge.common, *predecessor->getTerminator()),
                                   predecessor);
    }
}

LinearSum Offsets::of(Value* pointer) {
  const auto known = sums_.find(pointer);
  return known != sums_.end() ? known->second : roots_.offsetOf(pointer);
}

LinearSum Offsets::derive(Instruction& pointer) {
  if (auto* phi = dyn_cast<PHINode>(&pointer))
    return derivePhi(*phi);
  if (auto* select = dyn_cast<SelectInst>(&pointer))
    return deriveSelect(*select);
  if (isa<IntToPtrInst>(pointer)) {
    LinearSum sum;
    sum.add(pointer.getOperand(0));
    sum.add(roots_.originOf(&pointer), -1);
    return sum;
  }

  LinearSum sum = of(Provenance::parentOf(&pointer));
  if (const auto* element = dyn_cast<GetElementPtrInst>(&pointer)) {
    SmallMapVector<Value*, APInt, 4> indices;
    APInt constant(64, 0);
    element->collectOffset(function_.getDataLayout(), 64, indices, constant);
    sum.constant += constant.getZExtValue();
    for (const auto& [index, scale] : indices)
      sum.add(index, scale.getZExtValue());
  }
  if (sum.terms.size() > maxTerms)
    sum.terms = {{emit({sum.terms}, pointer), 1}};
  return sum;
}

LinearSum Offsets::derivePhi(PHINode& phi) {
  std::optional<LinearSum> common;
  for (const Use& incoming : phi.incoming_values())
    if (order_.at(phi.getIncomingBlock(incoming)) < order_.at(phi.getParent()))
      common = common ? commonPart(*common, of(incoming)) : of(incoming);
  if (phi.getNumIncomingValues() == 1)
    return *common;
  if (common->terms.size() >= maxTerms)
    common->terms.clear();

  PHINode* remainder =
      IRBuilder<>(&phi).CreatePHI(Type::getInt64Ty(phi.getContext()), phi.getNumIncomingValues());
  merges_.push_back({&phi, remainder, *common});
  common->add(remainder);
  return *common;
}

LinearSum Offsets::deriveSelect(SelectInst& select) {
  LinearSum sum = commonPart(of(select.getTrueValue()), of(select.getFalseValue()));
  if (sum.terms.size() >= maxTerms)
    sum.terms.clear();
  Value* ifTrue = emitRemainder(select.getTrueValue(), sum, select);
  Value* ifFalse = emitRemainder(select.getFalseValue(), sum, select);
  sum.add(ifTrue == ifFalse ? ifTrue
                            : IRBuilder<>(&select).CreateSelect(select.getCondition(), ifTrue, ifFalse));
  return sum;
}

Value* Offsets::emitRemainder(Value* pointer, const LinearSum& common, Instruction& user) {
  LinearSum remainder = of(pointer);
  remainder.add(common, -1);
  return emit(std::move(remainder), user);
}

BasicBlock* Offsets::blockOf(Value* value) const {
  auto* instruction = dyn_cast<Instruction>(value);
  return instruction ? instruction->getParent() : &function_.getEntryBlock();
}

Value* Offsets::emit(LinearSum sum, Instruction& user) {
  std::ranges::sort(sum.terms, [&](const LinearSum::Term& a, const LinearSum::Term& b) {
    return order_.at(blockOf(a.value)) < order_.at(blockOf(b.value));
  });
  Value* total = nullptr;
  for (const LinearSum::Term& term : sum.terms)
    total = emitStep(total, term, user);
  IRBuilder<> builder(&user);
  if (!total)
    return builder.getInt64(sum.constant);
  return sum.constant ? builder.CreateAdd(total, builder.getInt64(sum.constant)) : total;
}

/// `sum + term`, where `sum` may be null and is computed no later than the term's block.
Value* Offsets::emitStep(Value* sum, LinearSum::Term term, Instruction& user) {
  const bool isWide = term.value->getType()->isIntegerTy(64);
  if (!sum && term.scale == 1 && isWide)
    return term.value;
  Value* operand = sum               ? emitStep(nullptr, term, user)
                   : term.scale != 1 ? emitStep(nullptr, {term.value, 1}, user)
                                     : term.value;

  BasicBlock* block = blockOf(term.value);
  Value*& result = emitted_[{sum, term.value, term.scale}];
  if (!result) {
    IRBuilder<> builder(block == user.getParent() ? &user : block->getTerminator());
    result = sum               ? builder.CreateAdd(sum, operand)
             : term.scale != 1 ? builder.CreateMul(operand, builder.getInt64(term.scale))
                               : builder.CreateSExtOrTrunc(operand, builder.getInt64Ty());
  } else if (auto* earlier = dyn_cast<Instruction>(result);
             earlier && block == user.getParent() && user.comesBefore(earlier)) {
    earlier->moveBefore(user.getIterator());
  }
  return result;
}

} // namespace ingot::passes
