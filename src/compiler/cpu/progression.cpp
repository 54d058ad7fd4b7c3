#include "compiler/cpu/progression.h"

#include "compiler/cpu/sum.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/SaveAndRestore.h>

namespace ingot::cpu {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

constexpr unsigned maxDepth = 16;

std::pair<Value*, Value*> extremesOf(Type* type, bool isSigned) {
  const unsigned bits = type->getIntegerBitWidth();
  return {ConstantInt::get(type, isSigned ? APInt::getSignedMinValue(bits) : APInt::getMinValue(bits)),
          ConstantInt::get(type, isSigned ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits))};
}

} // namespace

Progressions::Progressions(const Loop& loop)
    : loop_(loop), builder_(loop.getLoopPreheader()->getTerminator()) {}

/// What the loop uses only on some paths may be poison on the others.
Value* Progressions::frozen(Value* value) {
  return isa<ConstantInt>(value) ? value : builder_.CreateFreeze(value);
}

Value* Progressions::fewer(Value* first, Value* second) {
  if (!first || !second || first == second)
    return first ? first : second;
  return builder_.CreateBinaryIntrinsic(Intrinsic::umin, first, second);
}

std::optional<Progressions::Progression> Progressions::of(Value* value) {
  Type* type = value->getType();
  if (!type->isIntegerTy() || type->getIntegerBitWidth() < 8 || type->getIntegerBitWidth() > 64 ||
      depth_ == maxDepth)
    return std::nullopt;
  if (const auto found = known_.find(value); found != known_.end())
    return found->second;
  const SaveAndRestore deeper(depth_, depth_ + 1);
  const auto result = loop_.isLoopInvariant(value) ? Progression{frozen(value), ConstantInt::get(type, 0)}
                                                   : derive(cast<Instruction>(*value));
  return known_[value] = result;
}

std::optional<Progressions::Progression> Progressions::ofInduction(PHINode& phi) {
  if (phi.getParent() != loop_.getHeader())
    return std::nullopt;
  const Sum next(phi.getIncomingValueForBlock(loop_.getLoopLatch()));
  if (!next.hasTerm({&phi, 1}))
    return std::nullopt;
  const auto integer = [&](uint64_t wrapped) {
    return builder_.CreateTrunc(builder_.getInt64(wrapped), phi.getType());
  };
  Value* step = integer(next.constant);
  for (const auto& [term, factor] : next.terms) {
    if (term == &phi)
      continue;
    if (!loop_.isLoopInvariant(term))
      return std::nullopt;
    step = builder_.CreateAdd(builder_.CreateMul(frozen(term), integer(factor)), step);
  }
  return Progression{frozen(phi.getIncomingValueForBlock(loop_.getLoopPreheader())), step};
}

std::optional<Progressions::Progression> Progressions::derive(Instruction& instruction) {
  if (auto* phi = dyn_cast<PHINode>(&instruction))
    return ofInduction(*phi);
  if (isa<FreezeInst>(instruction))
    return of(instruction.getOperand(0));

  Type* type = instruction.getType();
  if (isa<TruncInst, ZExtInst, SExtInst>(instruction)) {
    const auto source = of(instruction.getOperand(0));
    if (!source)
      return std::nullopt;
    const bool isSigned = isa<SExtInst>(instruction);
    const auto [lowest, highest] = extremesOf(source->start->getType(), isSigned);
    return Progression{
        builder_.CreateIntCast(source->start, type, isSigned), builder_.CreateSExtOrTrunc(source->step, type),
        isa<TruncInst>(instruction) ? source->iterations : iterationsBetween(*source, lowest, highest)};
  }

  Value* first = nullptr;
  Value* second = nullptr;
  const auto combine = [&](Instruction::BinaryOps opcode, Value* iterations) -> std::optional<Progression> {
    const auto left = of(first), right = of(second);
    if (!left || !right)
      return std::nullopt;
    Value* change = opcode == Instruction::Mul ? right->start : right->step;
    return Progression{builder_.CreateBinOp(opcode, left->start, right->start),
                       builder_.CreateBinOp(opcode, left->step, change),
                       fewer(fewer(left->iterations, right->iterations), iterations)};
  };
  if (match(&instruction, m_AddLike(m_Value(first), m_Value(second))) ||
      match(&instruction, m_Xor(m_Value(first), m_CombineAnd(m_SignMask(), m_Value(second)))))
    return combine(Instruction::Add, nullptr);
  if (match(&instruction, m_Sub(m_Value(first), m_Value(second))))
    return combine(Instruction::Sub, nullptr);
  if (match(&instruction, m_Intrinsic<Intrinsic::usub_sat>(m_Value(first), m_Value(second)))) {
    Value* iterations = iterationsWhile(CmpInst::ICMP_UGE, first, second);
    return iterations ? combine(Instruction::Sub, iterations) : std::nullopt;
  }
  if (uint64_t count = 0; match(&instruction, m_Shl(m_Value(first), m_ConstantInt(count))) &&
                          count < type->getIntegerBitWidth()) {
    second = ConstantInt::get(type, uint64_t{1} << count);
    return combine(Instruction::Mul, nullptr);
  }
  if (!match(&instruction, m_Mul(m_Value(first), m_Value(second))))
    return std::nullopt;
  if (loop_.isLoopInvariant(first))
    std::swap(first, second);
  return loop_.isLoopInvariant(second) ? combine(Instruction::Mul, nullptr) : std::nullopt;
}

/// For a value that starts in that range. It may count too few, but never too many.
Value* Progressions::iterationsBetween(const Progression& value, Value* lowest, Value* highest) {
  Value* descends = builder_.CreateIsNeg(value.step);
  Value* room = builder_.CreateSelect(descends, builder_.CreateSub(value.start, lowest),
                                      builder_.CreateSub(highest, value.start));
  Value* stride = builder_.CreateBinaryIntrinsic(
      Intrinsic::umax, builder_.CreateSelect(descends, builder_.CreateNeg(value.step), value.step),
      ConstantInt::get(room->getType(), 1));
  Value* steps = builder_.CreateZExt(builder_.CreateUDiv(room, stride), builder_.getInt64Ty());
  return fewer(builder_.CreateAdd(steps, builder_.getInt64(1)), value.iterations);
}

Value* Progressions::iterationsWhile(CmpInst::Predicate predicate, Value* left, Value* right) {
  if (loop_.isLoopInvariant(left)) {
    std::swap(left, right);
    predicate = CmpInst::getSwappedPredicate(predicate);
  }
  if (!loop_.isLoopInvariant(right) || predicate == CmpInst::ICMP_EQ)
    return nullptr;
  const auto value = of(left);
  if (!value)
    return nullptr;
  Value* bound = frozen(right);
  Value* gap = ConstantInt::get(bound->getType(), !CmpInst::isNonStrictPredicate(predicate));
  auto [lowest, highest] = extremesOf(bound->getType(), CmpInst::isSigned(predicate));
  if (!ICmpInst::isGT(predicate) && !ICmpInst::isGE(predicate))
    highest = builder_.CreateSub(bound, gap);
  if (!ICmpInst::isLT(predicate) && !ICmpInst::isLE(predicate))
    lowest = builder_.CreateAdd(bound, gap);
  Value* iterations = iterationsBetween(*value, lowest, highest);
  return builder_.CreateSelect(builder_.CreateICmp(predicate, value->start, bound), iterations,
                               builder_.getInt64(0));
}

} // namespace ingot::cpu
