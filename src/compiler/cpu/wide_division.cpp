#include "compiler/cpu/wide_division.h"

#include "compiler/cpu/permutation.h"

#include <llvm/IR/IntrinsicsX86.h>

namespace ingot::cpu {
namespace {

using namespace llvm;

/// For operands of at most 32 bits, which a double holds with room to spare.
Value* quotientByDoubles(LaneBuilder& builder, bool isSigned, Value* dividend, Value* divisor) {
  const auto toDouble = [&](Value* value) {
    Type* type = value->getType()->getWithNewType(builder.getDoubleTy());
    return isSigned ? builder.CreateSIToFP(value, type) : builder.CreateUIToFP(value, type);
  };
  Value* exact = toDouble(dividend);
  Value* quotient = nullptr;
  if (divisor->getType()->isVectorTy()) {
    quotient = builder.CreateFDiv(exact, toDouble(divisor));
  } else {
    // Rounded up by a few ulps, the reciprocal reaches every whole quotient and never the next.
    Value* reciprocal =
        builder.CreateFDiv(ConstantFP::get(builder.getDoubleTy(), 1 + 0x1p-48), toDouble(divisor));
    quotient = builder.CreateFMul(exact, builder.splat(reciprocal));
  }
  return builder.CreateFreeze(isSigned ? builder.CreateFPToSI(quotient, dividend->getType())
                                       : builder.CreateFPToUI(quotient, dividend->getType()));
}

Value* quotientLaneByLane(LaneBuilder& builder, bool isSigned, Value* dividends, Value* divisors) {
  Type* type = builder.getInt64Ty();
  Value* quotients = builder.spill(dividends, 0);
  Value* spilledDivisors = builder.spill(divisors, 1);
  builder.forEachLane(builder.fullMask(), [&](Value* lane) {
    Value* dividend = builder.CreateFreeze(builder.loadLane(type, quotients, lane));
    Value* divisor = builder.CreateFreeze(builder.loadLane(type, spilledDivisors, lane));
    Value* traps = builder.CreateIsNull(divisor);
    if (isSigned)
      traps = builder.CreateOr(
          traps, builder.CreateAnd(builder.CreateICmpEQ(divisor, builder.getInt64(UINT64_MAX)),
                                   builder.CreateICmpEQ(dividend, builder.getInt64(1ULL << 63))));
    divisor = builder.CreateSelect(traps, builder.getInt64(1), divisor);
    builder.storeLane(isSigned ? builder.CreateSDiv(dividend, divisor)
                               : builder.CreateUDiv(dividend, divisor),
                      quotients, lane);
  });
  return builder.reload(type, quotients);
}

/// 64-bit indices mostly hold small numbers.
Value* longQuotient(LaneBuilder& builder, bool isSigned, Value* dividend, Value* divisor) {
  Value* divisors = builder.splatIfScalar(divisor);
  Value* isLarge = builder.CreateIsNotNull(builder.CreateLShr(builder.CreateOr(dividend, divisors), 31));
  const auto narrow = [&](Value* value) {
    return builder.CreateTrunc(value, value->getType()->getWithNewBitWidth(32));
  };
  return builder.choose(
      builder.CreateIsNull(builder.toMask(isLarge)), LaneBuilder::Odds::Even,
      [&] {
        return Values{builder.CreateZExt(quotientByDoubles(builder, true, narrow(dividend), narrow(divisor)),
                                         dividend->getType())};
      },
      [&] { return Values{quotientLaneByLane(builder, isSigned, dividend, divisors)}; })[0];
}

} // namespace

Value* emitWideDivision(LaneBuilder& builder, Instruction::BinaryOps opcode, Value* dividend,
                        Value* divisor) {
  const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  const bool isLong = dividend->getType()->getScalarSizeInBits() > 32;
  // LLVM multiplies by the inverse of a constant, but has no 64-bit vector instruction for that.
  const auto* constant = dyn_cast<ConstantInt>(divisor);
  if (constant && constant->getValue().isStrictlyPositive() && (!isLong || constant->getValue().isPowerOf2()))
    return builder.CreateBinOp(opcode, dividend, builder.splat(divisor));

  Value* quotient = (isLong ? longQuotient : quotientByDoubles)(builder, isSigned, dividend, divisor);
  if (opcode == Instruction::UDiv || opcode == Instruction::SDiv)
    return quotient;
  return builder.CreateSub(dividend, builder.CreateMul(quotient, builder.splatIfScalar(divisor)));
}

Value* estimateRsqrt(LaneBuilder& builder, Value* x) {
  const auto divide = [&] {
    return builder.CreateFDiv(ConstantFP::get(x->getType(), 1),
                              builder.CreateUnaryIntrinsic(Intrinsic::sqrt, x));
  };
  if (!x->getType()->isVectorTy() || !builder.isa.hasAvx2)
    return divide();
  Values parts = regroup(builder, x, builder.isa.registerBytes / 4);
  for (Value*& part : parts) {
    part = builder.isa.hasMaskRegisters ? builder.CreateIntrinsic(Intrinsic::x86_avx512_rsqrt14_ps_512,
                                                                  {part, part, builder.getInt16(0xffff)})
                                        : builder.CreateIntrinsic(Intrinsic::x86_avx_rsqrt_ps_256, {part});
  }
  Value* estimate = builder.concatenate(parts);
  if (builder.isa.hasMaskRegisters)
    return estimate;
  // AVX2's instruction takes a denormal for zero.
  Value* isTiny = builder.CreateFCmpOLT(x, ConstantFP::get(x->getType(), std::numeric_limits<float>::min()));
  return builder.choose(
      builder.CreateOrReduce(builder.CreateFreeze(isTiny)), LaneBuilder::Odds::Unlikely,
      [&] { return Values{builder.CreateSelect(isTiny, divide(), estimate)}; },
      [&] { return Values{estimate}; })[0];
}

} // namespace ingot::cpu
