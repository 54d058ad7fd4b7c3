// LLVM's uniformity analysis, told what differs between the lanes of one warp. On its own it would take
// `thread / 32`, and so every branch on the SIMD-group's index, for divergent.
#include "compiler/cuda/divergence.h"

#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/Analysis/UniformityAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ingot::cuda {
namespace {

constexpr uint64_t anyBits = ~uint64_t{0};
constexpr unsigned deepestExpression = 24;

/// The bits of a value that may differ within a warp, for expressions over positions and arguments.
class VaryingBits {
public:
  explicit VaryingBits(const Kernel& kernel) : kernel_(kernel) {}

  uint64_t of(const Value* value, unsigned depth = 0) {
    if (isa<Constant>(value) || kernel_.blockOffsetOf(*value))
      return 0;
    const auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction || !value->getType()->isIntegerTy() || value->getType()->getIntegerBitWidth() > 64 ||
        depth > deepestExpression)
      return anyBits;
    if (const auto found = known_.find(value); found != known_.end())
      return found->second;
    const uint64_t bits = compute(*instruction, depth + 1) & widthMask(*value);
    return known_[value] = bits;
  }

private:
  static uint64_t widthMask(const Value& value) {
    return maskTrailingOnes<uint64_t>(value.getType()->getIntegerBitWidth());
  }

  /// Whether `value` is a multiple of a power of two that exceeds `bits`.
  bool liesAbove(const Value* value, uint64_t bits) const {
    return computeKnownBits(value, kernel_.function.getDataLayout()).countMinTrailingZeros() >=
           static_cast<unsigned>(std::bit_width(bits));
  }

  uint64_t compute(const Instruction& instruction, unsigned depth) {
    if (const auto* call = dyn_cast<IntrinsicInst>(&instruction)) {
      switch (call->getIntrinsicID()) {
      case Intrinsic::nvvm_read_ptx_sreg_tid_x:
        return simdWidth - 1;
      case Intrinsic::nvvm_read_ptx_sreg_ctaid_x:
      case Intrinsic::nvvm_read_ptx_sreg_ctaid_y:
      case Intrinsic::nvvm_read_ptx_sreg_ctaid_z:
        return 0;
      default:
        return anyBits;
      }
    }
    if (isa<ZExtInst, TruncInst, FreezeInst>(instruction))
      return of(instruction.getOperand(0), depth);
    if (!isa<BinaryOperator, ICmpInst>(instruction))
      return anyBits;

    const Value* left = instruction.getOperand(0);
    const Value* right = instruction.getOperand(1);
    const uint64_t leftBits = of(left, depth), rightBits = of(right, depth);
    if ((leftBits | rightBits) == 0)
      return 0;
    if (!left->getType()->isIntegerTy())
      return anyBits;
    const auto* constant = dyn_cast<ConstantInt>(right);
    const bool rightLiesAbove = rightBits == 0 && liesAbove(right, leftBits);
    const bool leftLiesAbove = leftBits == 0 && liesAbove(left, rightBits);
    switch (instruction.getOpcode()) {
    case Instruction::And:
      return constant ? leftBits & constant->getLimitedValue() : leftBits | rightBits;
    case Instruction::Or:
    case Instruction::Xor:
      return leftBits | rightBits;
    case Instruction::Shl:
      return constant ? leftBits << constant->getLimitedValue(63) : anyBits;
    case Instruction::LShr:
      return constant ? leftBits >> constant->getLimitedValue(63) : anyBits;
    case Instruction::Add:
      return rightLiesAbove || leftLiesAbove ? leftBits | rightBits : anyBits;
    case Instruction::URem:
      return rightLiesAbove ? leftBits : anyBits;
    case Instruction::UDiv:
      return rightLiesAbove ? 0 : anyBits;
    case Instruction::ICmp: {
      const CmpInst::Predicate predicate = cast<ICmpInst>(instruction).getPredicate();
      if (ICmpInst::isLT(predicate) || ICmpInst::isGE(predicate))
        return !rightLiesAbove;
      // `x > 31` is how LLVM spells `x >= 32`.
      const bool endsWarp =
          constant && constant->getValue().countr_one() >= unsigned(std::bit_width(leftBits));
      return ICmpInst::isEquality(predicate) || !(endsWarp || leftLiesAbove);
    }
    default:
      return anyBits;
    }
  }

  const Kernel& kernel_;
  DenseMap<const Value*, uint64_t> known_;
};

bool mayReadPrivateMemory(const LoadInst& load) {
  return load.getPointerAddressSpace() == passes::threadSpace;
}

InstructionUniformity uniformityOfCollective(const CallInst& call, Primitive primitive,
                                             VaryingBits& varying) {
  switch (primitive) {
  case Primitive::SimdBallot:
    return InstructionUniformity::AlwaysUniform;
  case Primitive::SimdShuffle:
    return varying.of(call.getArgOperand(1)) == 0 ? InstructionUniformity::AlwaysUniform
                                                  : InstructionUniformity::Default;
  case Primitive::SimdReduce:
    return passes::constantArgument(call, 2) == simdWidth ? InstructionUniformity::AlwaysUniform
                                                          : InstructionUniformity::NeverUniform;
  default:
    return InstructionUniformity::NeverUniform;
  }
}

class WarpModel final : public TargetTransformInfoImplCRTPBase<WarpModel> {
public:
  explicit WarpModel(const Kernel& kernel)
      : TargetTransformInfoImplCRTPBase(kernel.function.getDataLayout()), varying_(kernel) {}

  bool hasBranchDivergence(const Function*) const override { return true; }

  InstructionUniformity getInstructionUniformity(const Value* value) const override {
    if (value->getType()->isVoidTy())
      return InstructionUniformity::Default;
    if (varying_.of(value) == 0)
      return InstructionUniformity::AlwaysUniform;
    if (const std::optional<Primitive> primitive = passes::primitiveOf(*value);
        primitive && passes::isCollective(*primitive))
      return uniformityOfCollective(*cast<CallInst>(value), *primitive, varying_);
    const auto* load = dyn_cast<LoadInst>(value);
    const bool differs = load ? !load->isSimple() || mayReadPrivateMemory(*load)
                              : isa<AtomicRMWInst, AtomicCmpXchgInst, AllocaInst>(value) ||
                                    match(value, m_Intrinsic<Intrinsic::nvvm_read_ptx_sreg_tid_x>());
    return differs ? InstructionUniformity::NeverUniform : InstructionUniformity::Default;
  }

private:
  mutable VaryingBits varying_;
};

} // namespace

DenseSet<const BasicBlock*> divergentBranches(const Kernel& kernel) {
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return CycleAnalysis(); });
  analyses.registerPass([] { return UniformityInfoAnalysis(); });
  analyses.registerPass([&] {
    return TargetIRAnalysis(
        [&](const Function&) { return TargetTransformInfo(std::make_unique<WarpModel>(kernel)); });
  });
  UniformityInfo& uniformity = analyses.getResult<UniformityInfoAnalysis>(kernel.function);

  DenseSet<const BasicBlock*> branches;
  for (const BasicBlock& block : kernel.function)
    if (block.getTerminator()->getNumSuccessors() > 1 && uniformity.hasDivergentTerminator(block))
      branches.insert(&block);
  return branches;
}

} // namespace ingot::cuda
