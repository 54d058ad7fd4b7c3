#include "compiler/passes/reduction.h"

#include <llvm/IR/IRBuilder.h>

#include <bit>
#include <cmath>

using namespace llvm;

namespace ingot::passes {

uint32_t identityOf(Reduction operation) {
  switch (operation) {
  case Reduction::Multiply:
    return 1;
  case Reduction::SignedMin:
    return INT32_MAX;
  case Reduction::SignedMax:
    return 1U << 31;
  case Reduction::UnsignedMin:
  case Reduction::And:
    return UINT32_MAX;
  case Reduction::FloatMultiply:
    return std::bit_cast<uint32_t>(1.0F);
  case Reduction::FloatMin:
    return std::bit_cast<uint32_t>(INFINITY);
  case Reduction::FloatMax:
    return std::bit_cast<uint32_t>(-INFINITY);
  default:
    return 0;
  }
}

Value* combine(IRBuilderBase& builder, Reduction operation, Value* left, Value* right) {
  const auto asFloat = [&](Value* bits) {
    return builder.CreateBitCast(bits, bits->getType()->getWithNewType(builder.getFloatTy()));
  };
  const auto asBits = [&](Value* value) { return builder.CreateBitCast(value, left->getType()); };
  switch (operation) {
  case Reduction::Add:
    return builder.CreateAdd(left, right);
  case Reduction::Multiply:
    return builder.CreateMul(left, right);
  case Reduction::SignedMin:
    return builder.CreateBinaryIntrinsic(Intrinsic::smin, left, right);
  case Reduction::SignedMax:
    return builder.CreateBinaryIntrinsic(Intrinsic::smax, left, right);
  case Reduction::UnsignedMin:
    return builder.CreateBinaryIntrinsic(Intrinsic::umin, left, right);
  case Reduction::UnsignedMax:
    return builder.CreateBinaryIntrinsic(Intrinsic::umax, left, right);
  case Reduction::And:
    return builder.CreateAnd(left, right);
  case Reduction::Or:
    return builder.CreateOr(left, right);
  case Reduction::Xor:
    return builder.CreateXor(left, right);
  case Reduction::FloatAdd:
    return asBits(builder.CreateFAdd(asFloat(left), asFloat(right)));
  case Reduction::FloatMultiply:
    return asBits(builder.CreateFMul(asFloat(left), asFloat(right)));
  case Reduction::FloatMin:
    return asBits(builder.CreateMinNum(asFloat(left), asFloat(right)));
  case Reduction::FloatMax:
    return asBits(builder.CreateMaxNum(asFloat(left), asFloat(right)));
  }
  report_fatal_error("unknown SIMD-group reduction");
}

} // namespace ingot::passes
