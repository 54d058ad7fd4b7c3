// Reductions and scans take five shuffles, or one `redux`, when all 32 lanes take part. Where that is not
// known, a ballot chooses between those and a loop over the lanes that are there.
#include "compiler/cuda/simd.h"

#include "compiler/cuda/lanes.h"
#include "compiler/passes/reduction.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace ingot::cuda {
namespace {

using passes::Reduction;

constexpr unsigned reduxArchitecture = 80;

struct Fold {
  Value* value;
  Reduction operation;
  unsigned cluster;
  bool isScan;
};

Intrinsic::ID reduxOf(Reduction operation) {
  switch (operation) {
  case Reduction::Add:
    return Intrinsic::nvvm_redux_sync_add;
  case Reduction::SignedMin:
  case Reduction::FloatMin:
    return Intrinsic::nvvm_redux_sync_min;
  case Reduction::SignedMax:
  case Reduction::FloatMax:
    return Intrinsic::nvvm_redux_sync_max;
  case Reduction::UnsignedMin:
    return Intrinsic::nvvm_redux_sync_umin;
  case Reduction::UnsignedMax:
    return Intrinsic::nvvm_redux_sync_umax;
  case Reduction::And:
    return Intrinsic::nvvm_redux_sync_and;
  case Reduction::Or:
    return Intrinsic::nvvm_redux_sync_or;
  case Reduction::Xor:
    return Intrinsic::nvvm_redux_sync_xor;
  default:
    return Intrinsic::not_intrinsic;
  }
}

/// Turns the bits of a float into an integer that sorts alike, and back.
Value* flipNegative(Builder& builder, Value* bits) {
  return builder.CreateXor(bits, builder.CreateLShr(builder.CreateAShr(bits, 31), 1));
}

Value* emitRedux(Builder& builder, const Fold& fold, Value* members) {
  const Intrinsic::ID redux = reduxOf(fold.operation);
  if (fold.operation != Reduction::FloatMin && fold.operation != Reduction::FloatMax)
    return builder.CreateIntrinsic(redux, {fold.value, members});
  // A NaN becomes the integer that always loses, which turns back into a NaN.
  Value* real = builder.CreateBitCast(fold.value, builder.getFloatTy());
  Value* loser = builder.getInt32(fold.operation == Reduction::FloatMin ? INT32_MAX : INT32_MIN);
  Value* key =
      builder.CreateSelect(builder.CreateFCmpUNO(real, real), loser, flipNegative(builder, fold.value));
  return flipNegative(builder, builder.CreateIntrinsic(redux, {key, members}));
}

Value* foldAllLanes(const Kernel& kernel, Builder& builder, const Fold& fold) {
  const Warp warp(kernel, builder, builder.getInt32(allLanes));
  Value* total = fold.value;
  if (!fold.isScan) {
    for (unsigned distance = fold.cluster / 2; distance > 0; distance /= 2)
      total = passes::combine(builder, fold.operation, total, warp.shuffleXor(total, distance));
    return total;
  }
  Value* place = builder.CreateAnd(warp.lane(), fold.cluster - 1);
  for (unsigned distance = 1; distance < fold.cluster; distance *= 2)
    total = builder.CreateSelect(
        builder.CreateICmpUGE(place, builder.getInt32(distance)),
        passes::combine(builder, fold.operation, warp.shuffleUp(total, distance), total), total);
  if (fold.operation == Reduction::Add)
    return builder.CreateSub(total, fold.value);
  return builder.CreateSelect(builder.CreateIsNull(place),
                              builder.getInt32(passes::identityOf(fold.operation)), warp.shuffleUp(total, 1));
}

/// Leaves `builder` in the block after the loop.
Value* foldLaneByLane(const Kernel& kernel, Builder& builder, const Fold& fold, Value* members,
                      Value* active) {
  const Warp warp(kernel, builder, members);
  Value* lane = warp.lane();
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* after = before->splitBasicBlock(builder.GetInsertPoint());
  BasicBlock* loop = BasicBlock::Create(builder.getContext(), "lanes", &kernel.function, after);
  before->getTerminator()->setSuccessor(0, loop);

  builder.SetInsertPoint(loop);
  PHINode* remaining = builder.CreatePHI(builder.getInt32Ty(), 2);
  PHINode* total = builder.CreatePHI(builder.getInt32Ty(), 2);
  Value* source = builder.CreateBinaryIntrinsic(Intrinsic::cttz, remaining, builder.getTrue());
  Value* counts = builder.CreateICmpULT(builder.CreateXor(source, lane), builder.getInt32(fold.cluster));
  if (fold.isScan)
    counts = builder.CreateAnd(counts, builder.CreateICmpULT(source, lane));
  Value* nextTotal = builder.CreateSelect(
      counts, passes::combine(builder, fold.operation, total, warp.shuffle(fold.value, source)), total);
  Value* nextRemaining = builder.CreateAnd(remaining, builder.CreateSub(remaining, builder.getInt32(1)));
  builder.CreateCondBr(builder.CreateIsNull(nextRemaining), after, loop);
  remaining->addIncoming(active, before);
  remaining->addIncoming(nextRemaining, loop);
  total->addIncoming(builder.getInt32(passes::identityOf(fold.operation)), before);
  total->addIncoming(nextTotal, loop);

  builder.SetInsertPoint(after->getTerminator());
  return nextTotal;
}

Value* emitFold(const Kernel& kernel, const Collective& collective, bool isScan) {
  CallInst& call = *collective.call;
  const Fold fold{call.getArgOperand(0), Reduction(passes::constantArgument(call, 1)),
                  passes::constantArgument(call, 2), isScan};
  Builder builder(&call);
  if (!isScan && fold.cluster == simdWidth && kernel.target.architecture >= reduxArchitecture &&
      reduxOf(fold.operation) != Intrinsic::not_intrinsic)
    return emitRedux(builder, fold, collective.members);
  if (collective.isComplete)
    return foldAllLanes(kernel, builder, fold);

  Value* active = Warp(kernel, builder, collective.members).ballot(builder.getTrue());
  Instruction *whole = nullptr, *partial = nullptr;
  SplitBlockAndInsertIfThenElse(builder.CreateICmpEQ(active, builder.getInt32(allLanes)), call.getIterator(),
                                &whole, &partial, MDBuilder(call.getContext()).createLikelyBranchWeights());
  PHINode* result = Builder(&call).CreatePHI(call.getType(), 2);
  builder.SetInsertPoint(whole);
  result->addIncoming(foldAllLanes(kernel, builder, fold), whole->getParent());
  builder.SetInsertPoint(partial);
  Value* total = foldLaneByLane(kernel, builder, fold, collective.members, active);
  result->addIncoming(total, partial->getParent());
  return result;
}

} // namespace

void lowerSimdOperation(const Kernel& kernel, const Collective& collective) {
  CallInst& call = *collective.call;
  Builder builder(&call);
  const Warp warp(kernel, builder, collective.members);
  const Primitive primitive = *passes::primitiveOf(call);
  if (primitive == Primitive::SimdBallot)
    replaceAndErase(call, warp.ballot(call.getArgOperand(0)));
  else if (primitive == Primitive::SimdShuffle)
    replaceAndErase(call, warp.shuffle(call.getArgOperand(0), call.getArgOperand(1)));
  else
    replaceAndErase(call, emitFold(kernel, collective, primitive == Primitive::SimdScan));
}

} // namespace ingot::cuda
