#include "compiler/passes/access.h"

#include "compiler/passes/primitives.h"

#include <llvm/IR/Constants.h>

using namespace llvm;

namespace ingot::passes {

bool Access::isChecked() const {
  const auto* constant = dyn_cast<ConstantInt>(extent);
  return !constant || !constant->isMinusOne();
}

std::optional<Access> accessOf(Instruction& loadStoreOrAtomic) {
  const Use* address = addressOf(loadStoreOrAtomic);
  if (!address || primitiveOf(**address) != Primitive::Access)
    return std::nullopt;
  auto* call = cast<CallInst>(address->get());
  return Access{call, call->getArgOperand(0), call->getArgOperand(1), call->getArgOperand(2),
                call->getArgOperand(3)};
}

Use* addressOf(Instruction& instruction) {
  if (isa<StoreInst>(instruction))
    return &instruction.getOperandUse(StoreInst::getPointerOperandIndex());
  if (isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction))
    return &instruction.getOperandUse(0);
  return nullptr;
}

Type* accessedType(const Instruction& loadStoreOrAtomic) {
  if (const auto* exchange = dyn_cast<AtomicCmpXchgInst>(&loadStoreOrAtomic))
    return exchange->getNewValOperand()->getType();
  return loadStoreOrAtomic.getAccessType();
}

} // namespace ingot::passes
