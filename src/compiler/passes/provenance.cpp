#include "compiler/passes/provenance.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace ingot::passes {
namespace {

/// Collects the pointers that are summed or masked to give `integer`. A difference of two is just a number.
void collectPointers(Value* integer, SmallVectorImpl<Value*>& pointers, unsigned depth = 0) {
  constexpr unsigned maxDepth = 6;
  const auto* operation = dyn_cast<Operator>(integer);
  if (!operation || depth > maxDepth)
    return;
  switch (operation->getOpcode()) {
  case Instruction::PtrToInt:
    return pointers.push_back(operation->getOperand(0));
  case Instruction::Add:
  case Instruction::And:
  case Instruction::Or:
    collectPointers(operation->getOperand(0), pointers, depth + 1);
    return collectPointers(operation->getOperand(1), pointers, depth + 1);
  case Instruction::Sub: {
    SmallVector<Value*, 2> subtracted;
    collectPointers(operation->getOperand(1), subtracted, depth + 1);
    if (subtracted.empty())
      collectPointers(operation->getOperand(0), pointers, depth + 1);
    return;
  }
  default:
    return;
  }
}

} // namespace

Value* Provenance::parentOf(Value* pointer) {
  if (isa<GEPOperator, AddrSpaceCastOperator, FreezeInst>(pointer))
    return cast<User>(pointer)->getOperand(0);
  SmallVector<Value*, 2> pointers;
  if (Operator::getOpcode(pointer) == Instruction::IntToPtr)
    collectPointers(cast<User>(pointer)->getOperand(0), pointers);
  return pointers.size() == 1 ? pointers.front() : nullptr;
}

Provenance::Roots Provenance::rootsOf(Value* pointer) {
  Roots roots;
  SmallSetVector<Value*, 8> reached;
  reached.insert(pointer);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value* value = reached[next];
    if (const auto known = roots_.find(value); known != roots_.end())
      roots.set_union(known->second);
    else if (Value* parent = parentOf(value))
      reached.insert(parent);
    else if (auto* phi = dyn_cast<PHINode>(value))
      reached.insert_range(phi->operand_values());
    else if (auto* select = dyn_cast<SelectInst>(value))
      reached.insert_range(ArrayRef<Value*>{select->getTrueValue(), select->getFalseValue()});
    else
      roots.insert(value);
  }
  // With a single root, everything on the way has that root too.
  for (Value* value : reached.getArrayRef().take_front(roots.size() == 1 ? reached.size() : 1))
    roots_[value] = roots;
  return roots;
}

bool Provenance::isKnownOnlyAtRunTime(const Value& root) {
  return isa<Instruction>(root) && !isa<AllocaInst>(root);
}

Value* Provenance::pointerLeakedBy(Instruction& instruction) {
  if (!isa<StoreInst, PtrToIntInst, InsertValueInst>(instruction))
    return nullptr;
  Value* operand = instruction.getOperand(isa<InsertValueInst>(instruction) ? 1 : 0);
  return operand->getType()->isPointerTy() ? operand : nullptr;
}

} // namespace ingot::passes
