#include "compiler/cuda/lanes.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

using namespace llvm;

namespace ingot::cuda {
namespace {

constexpr uint32_t rotatedBits = 0b01110;

/// Exchanges the bits that `mask` selects with those `distance` above them.
Value* swapBits(Builder& builder, Value* word, uint32_t mask, unsigned distance) {
  Value* differing = builder.CreateAnd(builder.CreateXor(word, builder.CreateLShr(word, distance)), mask);
  return builder.CreateXor(word, builder.CreateOr(differing, builder.CreateShl(differing, distance)));
}

} // namespace

Value* threadIndex(const Kernel& kernel, Builder& builder) {
  CallInst* thread = builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
  thread->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, kernel.blockSize())));
  if (!kernel.permutesLanes)
    return thread;
  return builder.CreateOr({builder.CreateAnd(thread, ~rotatedBits),
                           builder.CreateAnd(builder.CreateLShr(thread, 1), 0b00110),
                           builder.CreateAnd(builder.CreateShl(thread, 2), 0b01000)});
}

Value* Warp::hardwareLane(Value* lane) const {
  if (!kernel_.permutesLanes)
    return lane;
  return builder_.CreateOr({builder_.CreateAnd(lane, ~rotatedBits),
                            builder_.CreateAnd(builder_.CreateShl(lane, 1), 0b01100),
                            builder_.CreateAnd(builder_.CreateLShr(lane, 2), 0b00010)});
}

Value* Warp::lane() const {
  return builder_.CreateAnd(threadIndex(kernel_, builder_), simdWidth - 1);
}

Value* Warp::shuffle(Value* value, Value* lane) const {
  return builder_.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32,
                                  {members_, value, hardwareLane(lane), builder_.getInt32(simdWidth - 1)});
}

Value* Warp::shuffleXor(Value* value, unsigned bits) const {
  return builder_.CreateIntrinsic(
      Intrinsic::nvvm_shfl_sync_bfly_i32,
      {members_, value, hardwareLane(builder_.getInt32(bits)), builder_.getInt32(simdWidth - 1)});
}

Value* Warp::shuffleUp(Value* value, unsigned distance) const {
  if (kernel_.permutesLanes)
    return shuffle(value, builder_.CreateSub(lane(), builder_.getInt32(distance)));
  return builder_.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_up_i32,
                                  {members_, value, builder_.getInt32(distance), builder_.getInt32(0)});
}

Value* Warp::membersWhere(Value* predicate) const {
  return builder_.CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync, {members_, predicate});
}

Value* Warp::ballot(Value* predicate) const {
  Value* votes = membersWhere(predicate);
  if (!kernel_.permutesLanes)
    return votes;
  return swapBits(builder_, swapBits(builder_, votes, 0x0C0C0C0C, 2), 0x00F000F0, 4);
}

void Warp::synchronize() const {
  builder_.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {members_});
}

} // namespace ingot::cuda
