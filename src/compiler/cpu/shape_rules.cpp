#include "compiler/cpu/shape_rules.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>

#include <bit>

namespace ingot::cpu {
namespace {

using namespace llvm;

/// A value as `high + low`, where `high` is an unknown multiple of 2^bits and `low` a constant below that.
/// No operation carries from one part to the other, which is what makes bit operations predictable.
struct Split {
  Split(const Shape& shape, unsigned wantedBits)
      : shape(shape), bits(std::min({wantedBits, shape.alignment(), shape.bits() - 1})) {}

  uint64_t low(unsigned lane) const { return shape.offset(lane) & maskTrailingOnes<uint64_t>(bits); }
  uint64_t highOffset(unsigned lane) const { return shape.offset(lane) - low(lane); }
  /// The class bits at which `high` is the same throughout each class.
  unsigned classBits() const {
    return shape.classBits() |
           Shape::dependence(shape.width(), [&](unsigned lane) { return highOffset(lane); });
  }

  const Shape& shape;
  unsigned bits;
};

/// Whether the first operand lies in the quarter of its type's range on either side of zero.
bool isSmall(const Instruction& operation) {
  const Value* operand = operation.getOperand(0);
  const DataLayout& layout = operation.getDataLayout();
  return readsSign(operation) ? ComputeNumSignBits(operand, layout) >= 2
                              : computeKnownBits(operand, layout).countMinLeadingZeros() >= 2;
}

class Deriver {
public:
  Deriver(const Instruction& operation, ArrayRef<Shape> operands)
      : operation_(operation), operands_(operands), width_(operands[0].width()),
        bits_(operation.getType()->getIntegerBitWidth()) {}

  Derivation derive() const {
    if (all_of(operands_, [](const Shape& shape) { return shape.isConstant(); }))
      return {folded()};
    if (any_of(operands_, [](const Shape& shape) { return shape.isVarying(); }))
      return {varying()};
    Derivation result = byOpcode();
    const bool isGuarded = result.rule > Rule::SmallOperand ||
                           any_of(operands_, [](const Shape& shape) { return shape.isGuarded(); });
    result.shape = result.shape.guarded(isGuarded);
    return result;
  }

private:
  Derivation byOpcode() const {
    switch (operation_.getOpcode()) {
    case Instruction::Add:
      return {sum(1)};
    case Instruction::Sub:
      return {sum(-1)};
    case Instruction::Mul:
    case Instruction::Shl:
      return {product()};
    case Instruction::Or:
      if (cast<PossiblyDisjointInst>(operation_).isDisjoint())
        return {sum(1)};
      [[fallthrough]];
    case Instruction::And:
    case Instruction::Xor:
      return bitwise();
    case Instruction::LShr:
    case Instruction::AShr:
      return shiftedRight();
    case Instruction::UDiv:
    case Instruction::SDiv:
    case Instruction::URem:
    case Instruction::SRem:
      return divided();
    case Instruction::ZExt:
    case Instruction::SExt:
      return extended();
    case Instruction::Trunc:
    case Instruction::Freeze:
      return {like(operands_[0], 0, operands_[0].alignment())};
    case Instruction::Select:
      return {selected()};
    case Instruction::ICmp:
      return {compared()};
    default:
      return isa<MinMaxIntrinsic>(operation_) ? clamped() : Derivation{opaque()};
    }
  }

  Shape varying() const { return Shape::varying(width_, bits_); }

  Shape pattern(unsigned classBits, unsigned alignment, Shape::LaneFunction offset) const {
    return Shape::pattern(width_, bits_, classBits, alignment, offset);
  }

  /// With the same differences between lanes as `source`.
  Shape like(const Shape& source, unsigned moreClassBits, unsigned alignment) const {
    return pattern(source.classBits() | moreClassBits, alignment, [&](unsigned lane) {
      return static_cast<uint64_t>(source.offset(source.leaderOf(lane))) + source.relative(lane);
    });
  }

  Shape sameInEachClass(unsigned classBits) const {
    const unsigned zeros = computeKnownBits(&operation_, operation_.getDataLayout()).countMinTrailingZeros();
    return pattern(classBits, std::min(zeros, bits_ - 1), [](unsigned) { return 0; });
  }

  /// Any operation gives equal results for equal operands.
  Shape opaque() const {
    unsigned classBits = 0;
    for (const Shape& operand : operands_)
      classBits |= operand.distinctBits();
    return sameInEachClass(classBits);
  }

  Shape folded() const {
    SmallVector<uint64_t, 64> values;
    SmallVector<Constant*, 4> constants;
    for (const unsigned lane : seq(width_)) {
      constants.clear();
      for (const auto [index, operand] : enumerate(operands_))
        constants.push_back(
            ConstantInt::getSigned(operation_.getOperand(index)->getType(), operand.offset(lane)));
      if (const auto* call = dyn_cast<CallInst>(&operation_))
        constants.push_back(call->getCalledFunction());
      const auto* value = dyn_cast_or_null<ConstantInt>(
          ConstantFoldInstOperands(&operation_, constants, operation_.getDataLayout()));
      if (!value)
        return varying();
      values.push_back(value->getZExtValue());
    }
    return Shape::constant(width_, bits_, [&](unsigned lane) { return values[lane]; });
  }

  Shape sum(int64_t sign) const {
    const Shape &left = operands_[0], &right = operands_[1];
    return pattern(
        left.classBits() | right.classBits(), std::min(left.alignment(), right.alignment()),
        [&](unsigned lane) { return left.offset(lane) + static_cast<uint64_t>(right.offset(lane)) * sign; });
  }

  Shape product() const {
    const bool isShift = operation_.getOpcode() == Instruction::Shl;
    const unsigned scaled = !isShift && operands_[0].isConstant() ? 1 : 0;
    const Shape &value = operands_[scaled], &factor = operands_[1 - scaled];
    if (!factor.isConstant()) {
      const unsigned zeros = value.trailingZeros() + (isShift ? 0 : factor.trailingZeros());
      return pattern(value.distinctBits() | factor.distinctBits(), std::min(zeros, bits_ - 1),
                     [](unsigned) { return 0; });
    }
    const auto factorOf = [&](unsigned lane) -> uint64_t {
      return isShift ? uint64_t{1} << (factor.offset(lane) & 63) : factor.offset(lane);
    };
    unsigned zeros = bits_;
    for (const unsigned lane : seq(width_))
      zeros = std::min<unsigned>(zeros, std::countr_zero(factorOf(lane)));
    return pattern(value.classBits() | factor.distinctBits(), value.alignment() + zeros,
                   [&](unsigned lane) { return value.offset(lane) * factorOf(lane); });
  }

  /// The operand that differs most between lanes.
  uint8_t patternedOperand() const {
    const auto freedom = [](const Shape& shape) {
      return std::popcount(shape.distinctBits() & ~shape.classBits());
    };
    return freedom(operands_[1]) > freedom(operands_[0]);
  }

  Derivation bitwise() const {
    const auto apply = [&](uint64_t left, uint64_t right) {
      const unsigned opcode = operation_.getOpcode();
      return opcode == Instruction::And  ? left & right
             : opcode == Instruction::Or ? left | right
                                         : left ^ right;
    };
    const unsigned lowBits = std::min(operands_[0].alignment(), operands_[1].alignment());
    const Split left(operands_[0], lowBits);
    const Split right(operands_[1], lowBits);
    const auto low = [&](unsigned lane) { return apply(left.low(lane), right.low(lane)); };

    // A constant's high part often leaves the other's as it is, or clears it.
    for (const auto& [value, constant] : {std::tie(left, right), std::tie(right, left)}) {
      const auto highIs = [&constant, this](uint64_t high) {
        return constant.shape.isConstant() &&
               all_of(seq(width_), [&](unsigned lane) { return constant.highOffset(lane) == high; });
      };
      const bool isAnd = operation_.getOpcode() == Instruction::And;
      if (isAnd && highIs(0))
        return {Shape::constant(width_, bits_, low)};
      if (highIs(isAnd ? maskTrailingZeros<uint64_t>(value.bits) : 0))
        return {pattern(value.shape.classBits(), value.bits,
                        [&value, &low](unsigned lane) { return value.highOffset(lane) + low(lane); })};
    }

    if (left.classBits() != left.shape.classBits() && masksOnlyLowBits(left)) {
      return {pattern(left.shape.classBits(), left.bits,
                      [&](unsigned lane) { return left.highOffset(lane) + low(lane); }),
              Rule::SmallOperand};
    }

    const Shape exact = pattern(left.classBits() | right.classBits(), left.bits, low);
    const uint8_t patterned = patternedOperand();
    const Shape &value = operands_[patterned], &other = operands_[1 - patterned];
    const Split kept(value, differingLowBits(value));
    if (!exact.isVarying() || other.alignment() >= kept.bits || kept.classBits() != value.classBits())
      return {exact};
    return {pattern(value.classBits() | other.distinctBits(), kept.bits,
                    [&](unsigned lane) { return kept.low(lane); }),
            Rule::LowBitsKept, patterned};
  }

  Derivation shiftedRight() const {
    const Shape& count = operands_[1];
    return count.isConstant() && count.isUniform() ? shiftedRightBy(count.offset(0) & 63)
                                                   : Derivation{opaque()};
  }

  Derivation shiftedRightBy(unsigned distance) const {
    const Shape& operand = operands_[0];
    const Split value(operand, bits_);
    const unsigned alignment = value.bits - std::min(value.bits, distance);
    if (value.classBits() == operand.classBits() || value.bits < distance || !hasShortSpan(operand))
      return {
          pattern(value.classBits(), alignment, [&](unsigned lane) { return value.low(lane) >> distance; })};
    const auto shifted = [&](unsigned lane) {
      return (static_cast<int64_t>(value.low(operand.leaderOf(lane))) + operand.relative(lane)) >> distance;
    };
    return {pattern(operand.classBits(), alignment, shifted),
            isSmall(operation_) ? Rule::SmallOperand : Rule::NoWrap};
  }

  /// LLVM trims a mask to the bits that may be set, which hides that it keeps all the high ones.
  bool masksOnlyLowBits(const Split& value) const {
    const auto* mask = dyn_cast<ConstantInt>(operation_.getOperand(1));
    if (operation_.getOpcode() != Instruction::And || !mask || mask->isZero() || !hasShortSpan(value.shape) ||
        !isSmall(operation_))
      return false;
    const KnownBits known = computeKnownBits(operation_.getOperand(0), operation_.getDataLayout());
    const APInt kept = mask->getValue() | APInt::getBitsSetFrom(bits_, mask->getValue().getActiveBits());
    return known.countMaxActiveBits() <= mask->getValue().getActiveBits() &&
           kept.countl_one() + value.bits >= bits_;
  }

  Derivation divided() const {
    const Shape &dividend = operands_[0], &divisor = operands_[1];
    const unsigned opcode = operation_.getOpcode();
    const bool isRemainder = opcode == Instruction::URem || opcode == Instruction::SRem;
    if (divisor.isConstant() && divisor.isUniform() && divisor.offset(0) > 0) {
      const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
      const Split value(dividend, isSigned && !hasShortSpan(dividend) ? 0 : divisor.trailingZeros());
      const Shape exact =
          isRemainder ? pattern(value.classBits(), value.bits, [&](unsigned lane) { return value.low(lane); })
                      : sameInEachClass(value.classBits());
      // Where no lane is negative, this is a mask or a shift.
      if (isSigned && exact.isVarying() && uint64_t{1} << value.bits == uint64_t(divisor.offset(0)))
        return {isRemainder ? pattern(dividend.classBits(), value.bits,
                                      [&](unsigned lane) { return value.low(lane); })
                            : shiftedRightBy(value.bits).shape,
                Rule::NotNegative};
      const bool quotientOftenDiffers =
          static_cast<uint64_t>(divisor.offset(0)) / 4 < dividend.spread().span();
      if (!exact.isVarying() || quotientOftenDiffers)
        return {exact, isSigned && value.bits && !exact.isVarying() ? Rule::NotNegative : Rule::Plain};
    }
    if (!hasShortSpan(dividend))
      return {varying()};
    const unsigned classBits = dividend.classBits() | divisor.distinctBits();
    return {isRemainder ? like(dividend, classBits, 0) : sameInEachClass(classBits), Rule::SameQuotient};
  }

  static bool hasShortSpan(const Shape& shape) {
    return shape.bits() >= 8 && shape.spread().span() < uint64_t{1} << (shape.bits() - 2);
  }

  Derivation extended() const {
    const Shape& narrow = operands_[0];
    const Split value(narrow, narrow.bits());
    if (value.classBits() == narrow.classBits())
      return {pattern(narrow.classBits(), value.bits, [&](unsigned lane) { return value.low(lane); })};
    if (!hasShortSpan(narrow))
      return {opaque()};
    return {like(narrow, 0, value.bits), isSmall(operation_) ? Rule::SmallOperand : Rule::NoWrap};
  }

  Shape selected() const {
    const Shape either = Shape::join(operands_[1], operands_[2]);
    return like(either, operands_[0].distinctBits(), either.alignment());
  }

  /// Against a multiple of 2^n, `<` and `>=` do not look at the low n bits.
  Shape compared() const {
    const uint8_t patterned = patternedOperand();
    const auto& comparison = cast<ICmpInst>(operation_);
    const auto predicate = patterned ? comparison.getSwappedPredicate() : comparison.getPredicate();
    const Shape& bound = operands_[1 - patterned];
    unsigned ignoredBits = 0;
    if (ICmpInst::isLT(predicate) || ICmpInst::isGE(predicate))
      ignoredBits = bound.trailingZeros();
    else if (comparison.isRelational() && bound.isConstant() && bound.isUniform())
      ignoredBits = std::countr_one(static_cast<uint64_t>(bound.offset(0)));
    return sameInEachClass(Split(operands_[patterned], ignoredBits).classBits() | bound.distinctBits());
  }

  Derivation clamped() const {
    const uint8_t patterned = patternedOperand();
    const Shape& value = operands_[patterned];
    const Shape exact = opaque();
    if (!exact.isVarying() || !hasShortSpan(value))
      return {exact};
    return {like(value, operands_[1 - patterned].distinctBits(), std::min(value.alignment(), bits_ - 1)),
            Rule::Unclamped, patterned};
  }

  const Instruction& operation_;
  ArrayRef<Shape> operands_;
  unsigned width_;
  unsigned bits_;
};

} // namespace

Derivation deriveShape(const Instruction& operation, ArrayRef<Shape> operands) {
  return Deriver(operation, operands).derive();
}

bool readsSign(const Instruction& operation) {
  return isa<SExtInst>(operation) || operation.getOpcode() == Instruction::AShr;
}

unsigned differingLowBits(const Shape& shape) {
  return std::bit_width(shape.spread().span());
}

} // namespace ingot::cpu
