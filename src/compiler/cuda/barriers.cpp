// On an Apple GPU a SIMD-group arrives at a barrier if any of its lanes does. CUDA's barrier waits for every
// thread that has not exited, which is the same unless some lanes of a warp go round it. A kernel where they
// may counts warps itself, in one word of shared memory.
#include "compiler/cuda/barriers.h"

#include "compiler/cuda/lanes.h"

#include <fmt/format.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace ingot::cuda {
namespace {

// The fields of the word, by their lowest bit.
constexpr int arrivedWarp = 1, liveWarp = 1 << 8, phase = 1 << 16;

/// If $0, adds $2 to the word at $1, and starts the next phase if all live warps have then arrived.
constexpr const char* countPtx = R"({{
  .reg .pred p;
  .reg .b32 word, arrived, live;
  @!$0 bra done;
  fence.acq_rel.cta;
  atom.shared.add.u32 word, [$1], $2;
  add.u32 word, word, $2;
  and.b32 arrived, word, 255;
  bfe.u32 live, word, 8, 8;
  setp.eq.u32 p, arrived, live;
  sub.u32 arrived, {phase}, arrived;
  @p red.shared.add.u32 [$1], arrived;
  {wait}
done:
}})";

constexpr const char* waitPtx = R"(spin:
  ld.volatile.shared.u32 live, [$1];
  xor.b32 live, live, word;
  setp.lt.u32 p, live, {phase};
  @p bra spin;
  fence.acq_rel.cta;)";

void emitHardwareBarrier(Builder& builder) {
  builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {builder.getInt32(0)});
}

class CountedBarrier {
public:
  CountedBarrier(const Kernel& kernel, const Presence& presence) : kernel_(kernel) {
    Builder builder(presence.marker->getNextNode());
    word_ = new GlobalVariable(*kernel.function.getParent(), builder.getInt32Ty(), false,
                               GlobalValue::InternalLinkage, UndefValue::get(builder.getInt32Ty()), "barrier",
                               nullptr, GlobalValue::NotThreadLocal, passes::threadgroupSpace);
    Value* warps = builder.CreateUDiv(builder.CreateAdd(presence.count(), builder.getInt32(simdWidth - 1)),
                                      builder.getInt32(simdWidth));
    builder.CreateStore(builder.CreateMul(warps, builder.getInt32(liveWarp)), word_);
    emitHardwareBarrier(builder);

    for (BasicBlock& block : kernel.function)
      if (isa<ReturnInst>(block.getTerminator())) {
        builder.SetInsertPoint(block.getTerminator());
        count(builder, builder.getInt32(allLanes), -liveWarp, "");
      }
  }

  void arriveAndWait(Builder& builder, Value* members) const {
    count(builder, members, arrivedWarp, fmt::format(waitPtx, fmt::arg("phase", phase)));
    Warp(kernel_, builder, members).synchronize();
  }

private:
  void count(Builder& builder, Value* members, int change, const std::string& wait) const {
    const Warp warp(kernel_, builder, members);
    warp.synchronize();
    Value* below = builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_lanemask_lt, {});
    Value* leads = builder.CreateIsNull(builder.CreateAnd(warp.membersWhere(builder.getTrue()), below));
    emitPtx(builder, fmt::format(countPtx, fmt::arg("phase", phase), fmt::arg("wait", wait)), {},
            {leads, word_, builder.getInt32(change)})
        ->setConvergent();
  }

  const Kernel& kernel_;
  GlobalVariable* word_;
};

} // namespace

void lowerBarriers(const Kernel& kernel, const Presence& presence, Collectives& collectives) {
  std::optional<CountedBarrier> counted;
  if (collectives.hasPartialBarriers)
    counted.emplace(kernel, presence);

  std::erase_if(collectives.calls, [&](const Collective& collective) {
    const std::optional<Primitive> primitive = passes::primitiveOf(*collective.call);
    if (primitive != Primitive::ThreadgroupBarrier && primitive != Primitive::SimdgroupBarrier)
      return false;
    Builder builder(collective.call);
    if (primitive == Primitive::SimdgroupBarrier || kernel.blockSize() == simdWidth)
      Warp(kernel, builder, collective.members).synchronize();
    else if (counted)
      counted->arriveAndWait(builder, collective.members);
    else
      emitHardwareBarrier(builder);
    collective.call->eraseFromParent();
    return true;
  });
}

} // namespace ingot::cuda
