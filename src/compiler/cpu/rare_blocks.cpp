#include "compiler/cpu/rare_blocks.h"

#include "compiler/cpu/odds.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IntrinsicInst.h>

namespace ingot::cpu {
namespace {

using namespace llvm;

constexpr uint64_t longOdds = 1000;
constexpr size_t fewestOperations = 16;

bool isArithmetic(const Instruction& instruction) {
  return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst, IntrinsicInst>(
             instruction) &&
         !instruction.mayReadOrWriteMemory();
}

bool fitsSlot(const Value* value) {
  const Type* type = value->getType();
  return type->isFloatTy() || type->isIntegerTy(32) || type->isIntegerTy(64);
}

} // namespace

bool isRare(const BasicBlock& block) {
  const BasicBlock* before = block.getSinglePredecessor();
  return before && likelyOutcome(*before->getTerminator(), longOdds) ==
                       (before->getTerminator()->getSuccessor(0) != &block);
}

bool emitLaneByLane(WideValues& values, BasicBlock& block, Value* mask) {
  const auto body = make_range(block.begin(), block.getTerminator()->getIterator());
  const auto isInside = [&](const Value* value) {
    const auto* instruction = dyn_cast<Instruction>(value);
    return instruction && instruction->getParent() == &block && !instruction->isTerminator();
  };
  if (block.size() <= fewestOperations || !all_of(body, isArithmetic))
    return false;

  SetVector<Value*> inputs;
  Values outputs;
  for (Instruction& operation : body) {
    for (Value* operand : operation.operand_values()) {
      if (!isInside(operand) && !isa<Constant>(operand))
        inputs.insert(operand);
    }
    // Any other user could look through the operation, at values that are not kept.
    if (!all_of(operation.users(), [&](const User* user) { return isInside(user) || isa<PHINode>(user); }))
      return false;
    if (!all_of(operation.users(), isInside))
      outputs.push_back(&operation);
  }
  const auto isVarying = [&](const Value* value) { return values.divergence.shapeOf(value).isVarying(); };
  if (!all_of(inputs, fitsSlot) || !all_of(outputs, fitsSlot) || !all_of(outputs, isVarying))
    return false;

  LaneBuilder& builder = values.builder;
  // Making a vector may use the slots, so all are made first.
  Values slots = map_to_vector<4>(inputs, [&](Value* input) { return values.vector(input); });
  for (const auto [index, slot] : enumerate(slots))
    slot = builder.spill(slot, index);
  const auto slotOfOutput = [&](size_t index) { return builder.temporary(inputs.size() + index); };
  builder.forEachLane(mask, [&](Value* lane) {
    DenseMap<const Value*, Value*> scalars;
    for (const auto [input, slot] : zip_equal(inputs, slots))
      scalars[input] = builder.loadLane(input->getType(), slot, lane);
    for (const Instruction& operation : body) {
      Instruction* copy = operation.clone();
      for (Use& operand : copy->operands())
        operand.set(scalars.lookup_or(operand, operand.get()));
      scalars[&operation] = builder.Insert(copy);
    }
    for (const auto [index, output] : enumerate(outputs))
      builder.storeLane(scalars[output], slotOfOutput(index), lane);
  });
  for (const auto [index, output] : enumerate(outputs))
    values.defineParts(*output, {builder.reload(output->getType(), slotOfOutput(index))});
  return true;
}

} // namespace ingot::cpu
