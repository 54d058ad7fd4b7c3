// Arithmetic spreads an undefined byte over its whole result. What only moves bytes about keeps them apart,
// since LLVM packs small vectors into integers, and what picks one operand ignores the other.

#include "compiler/passes/sanitizer/shadow_values.h"

#include "compiler/passes/primitives.h"

#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace ingot::passes {
namespace {

bool isDefined(const Value* byte) {
  const auto* constant = dyn_cast<Constant>(byte);
  return constant && constant->isNullValue();
}

/// Whether this is the `word & ~field` of `word & ~field | value`, which is how a bit-field is written.
bool makesRoomForField(const Instruction& instruction, const APInt& kept) {
  return instruction.getOpcode() == Instruction::And && (~kept).isShiftedMask() &&
         all_of(instruction.users(),
                [](const User* user) { return Operator::getOpcode(user) == Instruction::Or; });
}

} // namespace

Shadow ShadowValues::of(Value* value) {
  const auto known = shadows_.find(value);
  return known != shadows_.end() ? known->second : spread(builder.getInt8(0), value->getType());
}

Value* ShadowValues::merge(ArrayRef<Value*> bytes) {
  Value* merged = builder.getInt8(0);
  for (Value* byte : SmallSetVector<Value*, 8>(bytes.begin(), bytes.end()))
    if (!isDefined(byte))
      merged = isDefined(merged) ? byte : builder.CreateBinaryIntrinsic(Intrinsic::umax, merged, byte);
  return merged;
}

Shadow ShadowValues::zip(const Shadow& first, const Shadow& second,
                         function_ref<Value*(Value*, Value*)> combine) {
  Shadow result;
  for (size_t i = 0; i < first.size(); ++i) {
    const bool repeats = i > 0 && first[i] == first[i - 1] && second[i] == second[i - 1];
    result.push_back(repeats ? result.back() : combine(first[i], second[i]));
  }
  return result;
}

Shadow ShadowValues::derive(Instruction& instruction) {
  Type* type = instruction.getType();
  if (isa<BitCastInst, FreezeInst, TruncInst, ZExtInst>(instruction)) {
    Shadow shadow = of(instruction.getOperand(0));
    shadow.resize(sizeOf(type), builder.getInt8(0));
    return shadow;
  }
  if (instruction.isBitwiseLogicOp())
    return deriveBitwise(instruction);
  if (const auto* bits = instruction.isShift() ? dyn_cast<ConstantInt>(instruction.getOperand(1)) : nullptr)
    return deriveShift(instruction, bits->getZExtValue());
  if (auto* select = dyn_cast<SelectInst>(&instruction))
    return deriveSelect(*select);

  auto* call = dyn_cast<CallInst>(&instruction);
  const std::optional<Primitive> primitive = primitiveOf(instruction);
  if (primitive == Primitive::SimdMatrixMultiply)
    return deriveMatrixProduct(*call);
  if (primitive == Primitive::SimdShuffle)
    return spread(deriveShuffle(*call), type);
  if (primitive && isCollective(*primitive))
    return spread(deriveReduction(*call), type);

  Shadow inputs;
  for (Value* operand : call ? call->args() : instruction.operands())
    if (shadows_.contains(operand))
      append_range(inputs, of(operand));
  return spread(merge(inputs), type);
}

Shadow ShadowValues::deriveBitwise(Instruction& instruction) {
  Value* operands[] = {instruction.getOperand(0), instruction.getOperand(1)};
  Shadow result = zip(of(operands[0]), of(operands[1]), [&](Value* a, Value* b) { return merge({a, b}); });
  // A defined 0 decides an `and` alone, and all ones an `or`.
  Constant* decisive = ConstantExpr::getBinOpAbsorber(instruction.getOpcode(), instruction.getType());
  for (Value* operand : decisive ? operands : ArrayRef<Value*>()) {
    if (const auto* mask = dyn_cast<ConstantInt>(operand)) {
      const APInt open = (mask->getValue() ^ decisive->getUniqueInteger()).zext(8 * result.size());
      // A shadow cannot tell the bits of a byte apart, so a field defines each byte that it touches.
      const bool isField = makesRoomForField(instruction, mask->getValue());
      for (size_t i = 0; i < result.size(); ++i)
        if (const uint64_t bits = open.extractBitsAsZExtValue(8, 8 * i); isField ? bits != 0xff : bits == 0)
          result[i] = builder.getInt8(0);
      continue;
    }
    Value* decides =
        builder.CreateAnd(builder.CreateICmpEQ(operand, decisive), builder.CreateIsNull(whole(operand)));
    result = zip(result, result, [&](Value* byte, Value*) {
      return isDefined(byte) ? byte : builder.CreateSelect(decides, builder.getInt8(0), byte);
    });
  }
  return result;
}

Shadow ShadowValues::deriveShift(Instruction& instruction, unsigned bits) {
  const Shadow source = of(instruction.getOperand(0));
  const auto sourceOf = [&](size_t byte, size_t distance) -> Value* {
    const size_t index = instruction.getOpcode() == Instruction::Shl ? byte - distance : byte + distance;
    if (index < source.size())
      return source[index];
    return instruction.isArithmeticShift() ? source.back() : builder.getInt8(0);
  };
  Shadow result;
  for (size_t i = 0; i < source.size(); ++i)
    result.push_back(merge({sourceOf(i, bits / 8), sourceOf(i, divideCeil(bits, 8))}));
  return result;
}

Shadow ShadowValues::deriveSelect(SelectInst& select) {
  Value* condition = select.getCondition();
  Value* doubt = whole(condition);
  Shadow result =
      zip(of(select.getTrueValue()), of(select.getFalseValue()), [&](Value* ifTrue, Value* ifFalse) {
        return merge({doubt, ifTrue == ifFalse ? ifTrue : builder.CreateSelect(condition, ifTrue, ifFalse)});
      });
  if (select.getType()->isIntegerTy(1) && !isDefined(doubt)) {
    // This is `a && b` or `a || b`, which a defined `b` can decide too.
    Value* areDefined =
        builder.CreateIsNull(merge({whole(select.getTrueValue()), whole(select.getFalseValue())}));
    Value* agree = builder.CreateICmpEQ(select.getTrueValue(), select.getFalseValue());
    result[0] = builder.CreateSelect(builder.CreateAnd(areDefined, agree), builder.getInt8(0), result[0]);
  }
  return result;
}

Value* ShadowValues::shuffle(Value* byte, Value* lane) {
  if (isDefined(byte))
    return byte;
  Value* word =
      emitPrimitive(builder, Primitive::SimdShuffle, {builder.CreateZExt(byte, builder.getInt32Ty()), lane});
  return builder.CreateTrunc(word, builder.getInt8Ty());
}

Value* ShadowValues::deriveShuffle(CallInst& call) {
  Value* lane = call.getArgOperand(1);
  Value* activeLanes = emitPrimitive(builder, Primitive::SimdBallot, builder.getTrue());
  Value* isActive = builder.CreateTrunc(builder.CreateLShr(activeLanes, lane), builder.getInt1Ty());
  Value* inactive = builder.getInt8(
      hooks_.shadowFor(fmt::format("value from an inactive lane, taken at {}", locationOf(call))));
  Value* taken = builder.CreateSelect(isActive, shuffle(whole(call.getArgOperand(0)), lane), inactive);
  return merge({taken, whole(lane)});
}

Value* ShadowValues::deriveReduction(CallInst& call) {
  constexpr unsigned allLanes = 32;
  const bool isBallot = primitiveOf(call) == Primitive::SimdBallot;
  Value* arguments[] = {builder.CreateZExt(whole(call.getArgOperand(0)), builder.getInt32Ty()),
                        builder.getInt32(static_cast<unsigned>(Reduction::UnsignedMax)),
                        isBallot ? builder.getInt32(allLanes) : call.getArgOperand(2)};
  return builder.CreateTrunc(
      emitPrimitive(builder, isBallot ? Primitive::SimdReduce : *primitiveOf(call), arguments),
      builder.getInt8Ty());
}

/// An element of the product depends on one row of `a` and one column of `b`, and edge tiles rely on that.
Shadow ShadowValues::deriveMatrixProduct(CallInst& call) {
  Value* lane = builder.CreateAnd(emitPrimitive(builder, Primitive::ThreadIndex), 31);
  const auto across = [&](Value* byte, std::initializer_list<unsigned> laneBits) {
    for (const unsigned bit : laneBits)
      byte = merge({byte, shuffle(byte, builder.CreateXor(lane, bit))});
    return byte;
  };
  const auto argument = [&](unsigned index) { return whole(call.getArgOperand(index)); };
  Value* row = across(merge({argument(0), argument(1)}), {1, 8});
  Shadow result;
  for (unsigned element = 0; element < 2; ++element)
    result.append(sizeof(float),
                  merge({row, across(argument(2 + element), {2, 4, 16}), argument(4 + element)}));
  return result;
}

} // namespace ingot::passes
