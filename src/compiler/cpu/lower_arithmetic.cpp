#include "compiler/cpu/lower_arithmetic.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

namespace ingot::cpu {
namespace {

using namespace llvm;

bool isNarrow(const Value* value) {
  return value->getType()->is16bitFPTy();
}

/// Replaces one instruction that touches a half or bfloat. The casts that it leaves between neighbours
/// cancel in the next simplification.
class NarrowFloatRewriter : IRBuilder<> {
public:
  explicit NarrowFloatRewriter(Instruction& instruction)
      : IRBuilder(&instruction), instruction_(instruction) {}

  void rewrite() {
    Type* type = instruction_.getType();
    if (isa<BitCastInst>(instruction_))
      return;
    if (auto* store = dyn_cast<StoreInst>(&instruction_)) {
      store->setOperand(0, bitsOf(store->getValueOperand()));
      return;
    }
    Value* result = isa<LoadInst, PHINode, SelectInst, FreezeInst>(instruction_) ? moveBits() : compute();
    if (type->is16bitFPTy())
      result = CreateBitCast(result->getType()->isFloatTy() ? encode(result, type) : result, type);
    instruction_.replaceAllUsesWith(result);
    instruction_.eraseFromParent();
  }

private:
  Value* bitsOf(Value* value) { return CreateBitCast(value, getInt16Ty()); }

  Value* decode(Value* value) {
    if (value->getType()->isHalfTy())
      return CreateFPExt(value, getFloatTy());
    return CreateBitCast(CreateShl(CreateZExt(bitsOf(value), getInt32Ty()), 16), getFloatTy());
  }

  Value* encode(Value* value, Type* type) {
    if (type->isHalfTy())
      return CreateFPTrunc(value, type);
    Value* bits = CreateBitCast(value, getInt32Ty());
    Value* toEven = CreateAdd(CreateAnd(CreateLShr(bits, 16), 1), getInt32(0x7fff));
    Value* rounded =
        CreateSelect(CreateFCmpUNO(value, value), CreateOr(bits, 0x400000), CreateAdd(bits, toEven));
    return CreateTrunc(CreateLShr(rounded, 16), getInt16Ty());
  }

  /// `decoded`, but a subnormal float where `half` is subnormal.
  Value* keepSubnormal(Value* decoded, Value* half) {
    Value* bits = CreateSExt(bitsOf(half), getInt32Ty());
    return CreateSelect(CreateIsNull(CreateAnd(bits, 0x7c00)),
                        CreateBitCast(CreateAnd(bits, 0x800003ff), getFloatTy()), decoded);
  }

  Value* moveBits() {
    if (auto* load = dyn_cast<LoadInst>(&instruction_)) {
      Instruction* copy = load->clone();
      copy->mutateType(getInt16Ty());
      copy->dropUnknownNonDebugMetadata(LLVMContext::MD_invariant_load);
      return Insert(copy);
    }
    if (auto* select = dyn_cast<SelectInst>(&instruction_))
      return CreateSelect(select->getCondition(), bitsOf(select->getTrueValue()),
                          bitsOf(select->getFalseValue()));
    if (isa<FreezeInst>(instruction_))
      return CreateFreeze(bitsOf(instruction_.getOperand(0)));

    auto& phi = cast<PHINode>(instruction_);
    PHINode* bits = CreatePHI(getInt16Ty(), phi.getNumIncomingValues());
    for (BasicBlock* source : phi.blocks()) {
      SetInsertPoint(source->getTerminator());
      const int seen = bits->getBasicBlockIndex(source);
      bits->addIncoming(
          seen < 0 ? bitsOf(phi.getIncomingValueForBlock(source)) : bits->getIncomingValue(seen), source);
    }
    SetInsertPoint(phi.getParent()->getFirstInsertionPt());
    return bits;
  }

  Value* compute() {
    Type* type = isNarrow(&instruction_) ? getFloatTy() : instruction_.getType();
    auto* call = dyn_cast<CallInst>(&instruction_);
    SmallVector<Value*, 3> operands(call ? call->args() : instruction_.operands());
    for (Value*& operand : operands)
      operand = isNarrow(operand) ? decode(operand) : operand;

    if (isa<FPExtInst, FPTruncInst>(instruction_))
      return operands[0];
    if (call && call->getIntrinsicID() == Intrinsic::is_fpclass &&
        call->getArgOperand(0)->getType()->isHalfTy())
      operands[0] = keepSubnormal(operands[0], call->getArgOperand(0));
    if (call)
      return CreateIntrinsic(type, call->getIntrinsicID(), operands,
                             isa<FPMathOperator>(call) ? call : nullptr);
    Instruction* copy = instruction_.clone();
    copy->mutateType(type);
    for (const auto [index, operand] : enumerate(operands))
      copy->setOperand(index, operand);
    return Insert(copy);
  }

  Instruction& instruction_;
};

void lowerSaturatingConversion(IntrinsicInst& conversion) {
  IRBuilder<> builder(&conversion);
  const bool isSigned = conversion.getIntrinsicID() == Intrinsic::fptosi_sat;
  Type* type = conversion.getType();
  const unsigned bits = type->getIntegerBitWidth();
  Value* value = conversion.getArgOperand(0);
  const double end = std::ldexp(1.0, static_cast<int>(bits - isSigned));
  Constant* lowest = ConstantFP::get(value->getType(), isSigned ? -end : 0.0);

  Value* raised = builder.CreateSelect(builder.CreateFCmpOGT(value, lowest), value, lowest);
  Value* result =
      isSigned || bits < 32
          ? builder.CreateTrunc(builder.CreateFPToSI(raised, builder.getIntNTy(std::max(bits, 32U))), type)
          : builder.CreateFPToUI(raised, type);
  result = builder.CreateSelect(
      builder.CreateFCmpOGE(value, ConstantFP::get(value->getType(), end)),
      builder.getInt(isSigned ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits)), result);
  if (isSigned)
    result = builder.CreateSelect(builder.CreateFCmpUNO(value, value), Constant::getNullValue(type), result);
  conversion.replaceAllUsesWith(result);
  conversion.eraseFromParent();
}

} // namespace

void lowerArithmetic(Function& thread, const Isa& isa) {
  SmallVector<Instruction*> narrow;
  for (Instruction& instruction : instructions(thread)) {
    if (isNarrow(&instruction) || any_of(instruction.operand_values(), isNarrow))
      narrow.push_back(&instruction);
  }
  for (Instruction* instruction : narrow)
    NarrowFloatRewriter(*instruction).rewrite();

  if (!isa.isX86)
    return;
  for (Instruction& instruction : make_early_inc_range(instructions(thread))) {
    auto* call = dyn_cast<IntrinsicInst>(&instruction);
    if (call && is_contained({Intrinsic::fptosi_sat, Intrinsic::fptoui_sat}, call->getIntrinsicID()))
      lowerSaturatingConversion(*call);
  }
}

} // namespace ingot::cpu
