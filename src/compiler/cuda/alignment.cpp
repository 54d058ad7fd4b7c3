#include "compiler/cuda/alignment.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

namespace ingot::cuda {
namespace {

constexpr unsigned mostZeros = 31;

bool followsFromOperands(const Value& value) {
  const auto* instruction = dyn_cast<Instruction>(&value);
  if (!instruction)
    return false;
  if (const auto* address = dyn_cast<GetElementPtrInst>(instruction))
    return address->getSourceElementType()->isIntegerTy(8);
  return is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul, Instruction::Shl,
                       Instruction::And, Instruction::Or, Instruction::Xor},
                      instruction->getOpcode()) ||
         isa<PHINode, SelectInst, FreezeInst, ZExtInst, SExtInst, TruncInst, IntToPtrInst, PtrToIntInst,
             AddrSpaceCastInst>(instruction);
}

} // namespace

unsigned Alignments::zerosOfLeaf(const Value& value) const {
  if (&value == kernel_.function.getArg(0))
    return Log2_32(launchBlockAlignment);
  if (passes::primitiveOf(value) == Primitive::ThreadgroupMemory)
    return Log2_32(widestAccess);
  if (const std::optional<SlotField> field = kernel_.slotFieldOf(value)) {
    if (kernel_.has(fact::widelyAligned(field->argument)))
      return Log2_32(widestAccess);
    if (kernel_.has(fact::alignedElements))
      return Log2_32(elementAlignment(kernel_.info.arguments[field->argument]));
  }
  if (certainty_ == Certainty::Likely && isa<LoadInst>(value) && !kernel_.slotFieldOf(value))
    return Log2_32(widestAccess);
  return std::min(mostZeros,
                  computeKnownBits(&value, kernel_.function.getDataLayout()).countMinTrailingZeros());
}

unsigned Alignments::zerosFromOperands(const Instruction& instruction) const {
  const auto operand = [&](unsigned index) { return zeros_.lookup(instruction.getOperand(index)); };
  switch (instruction.getOpcode()) {
  case Instruction::Mul:
    return std::min(mostZeros, operand(0) + operand(1));
  case Instruction::Shl: {
    const auto* distance = dyn_cast<ConstantInt>(instruction.getOperand(1));
    return std::min<uint64_t>(mostZeros, operand(0) + (distance ? distance->getLimitedValue(mostZeros) : 0));
  }
  case Instruction::And:
    return std::max(operand(0), operand(1));
  default:
    unsigned zeros = mostZeros;
    for (unsigned i = isa<SelectInst>(instruction); i < instruction.getNumOperands(); ++i)
      zeros = std::min(zeros, operand(i));
    return zeros;
  }
}

uint32_t Alignments::of(const Value* value) {
  // Assumes the best of everything that the value is made from, and lowers that until it is consistent.
  SmallVector<const Instruction*> open;
  for (SmallVector<const Value*> work{value}; !work.empty();) {
    const Value* next = work.pop_back_val();
    if (zeros_.contains(next))
      continue;
    if (!followsFromOperands(*next)) {
      zeros_[next] = zerosOfLeaf(*next);
      continue;
    }
    zeros_[next] = mostZeros;
    open.push_back(cast<Instruction>(next));
    append_range(work, open.back()->operand_values());
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (const Instruction* instruction : reverse(open)) {
      const unsigned zeros = zerosFromOperands(*instruction);
      changed |= std::exchange(zeros_[instruction], zeros) != zeros;
    }
  }
  return 1U << zeros_[value];
}

} // namespace ingot::cuda
