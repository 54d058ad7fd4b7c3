#include "compiler/cuda/narrowing.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ingot::cuda {
namespace {

/// What `wide` was widened from: a value of `type`, or the bits of a bfloat. Null if it is neither.
Value* sourceOf(Value* wide, Type* type) {
  Value* source = nullptr;
  if (match(wide, m_FPExt(m_Value(source))) && source->getType() == type)
    return source;
  if (type->isBFloatTy() && match(wide, m_BitCast(m_Shl(m_ZExt(m_Value(source)), m_SpecificInt(16)))) &&
      source->getType()->isIntegerTy(16))
    return source;
  if (isa<UndefValue>(wide))
    return UndefValue::get(type);
  if (const auto* constant = dyn_cast<ConstantFP>(wide)) {
    APFloat value = constant->getValueAPF();
    bool losesInformation = false;
    value.convert(type->getFltSemantics(), APFloat::rmNearestTiesToEven, &losesInformation);
    return losesInformation ? nullptr : ConstantFP::get(type, value);
  }
  return nullptr;
}

bool passesValuesOn(const Value* value) {
  return isa<PHINode, SelectInst, FreezeInst, UnaryOperator>(value);
}

} // namespace

bool Narrowing::isExact(Value* wide) const {
  SmallPtrSet<Value*, 8> seen{wide};
  for (SmallVector<Value*> work{wide}; !work.empty();) {
    Value* value = work.pop_back_val();
    if (sourceOf(value, type_))
      continue;
    if (!passesValuesOn(value))
      return false;
    for (Value* operand : cast<Instruction>(value)->operands())
      if (operand->getType() == wide->getType() && seen.insert(operand).second)
        work.push_back(operand);
  }
  return true;
}

Value* Narrowing::narrow(Value* wide) {
  if (Value* known = narrowed_.lookup(wide))
    return known;
  if (Value* source = sourceOf(wide, type_))
    return narrowed_[wide] = source->getType() == type_
                                 ? source
                                 : IRBuilder<>(cast<Instruction>(wide)).CreateBitCast(source, type_);

  Instruction* copy = cast<Instruction>(wide)->clone();
  copy->mutateType(type_);
  copy->insertBefore(cast<Instruction>(wide)->getIterator());
  narrowed_[wide] = copy;
  for (Use& operand : copy->operands())
    if (operand->getType() == wide->getType())
      operand.set(narrow(operand.get()));
  return copy;
}

} // namespace ingot::cuda
