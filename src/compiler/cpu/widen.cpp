#include "compiler/cpu/widen.h"

#include "compiler/cpu/index_masks.h"
#include "compiler/cpu/rare_blocks.h"
#include "compiler/cpu/steady_loops.h"
#include "compiler/cpu/wide_division.h"
#include "compiler/cpu/wide_hook.h"
#include "compiler/cpu/wide_matrix.h"
#include "compiler/cpu/wide_memory.h"
#include "compiler/cpu/wide_simd.h"
#include "compiler/passes/access.h"
#include "core/cpu_entry.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace ingot::cpu {
namespace {

using namespace llvm;
using Odds = LaneBuilder::Odds;
using passes::Primitive;

constexpr size_t manySteps = 256;

class Widener {
public:
  Widener(Function& thread, Function& wide, const Geometry& geometry, const Isa& isa)
      : geometry_(geometry), divergence_(thread, geometry.width, Divergence::Scope::Simdgroup),
        schedule_(divergence_.schedule()), loops_(DominatorTree(thread)), builder_(wide, geometry.width, isa),
        values_(thread, divergence_, builder_), multiplier_(values_) {}

  void run() {
    builder_.SetInsertPoint(builder_.newBlock("start"));
    allLanes_ = emitExistingLanes();
    interrupted_ =
        loadInvariant(builder_, builder_.getPtrTy(), parameter(builder_.function, Parameter::Worker),
                      offsetof(Worker, interrupted));
    for (const Schedule::Step& step : schedule_.steps())
      targets_.push_back(declare(step));
    builder_.CreateBr(targets_[0].start);
    for (const size_t index : seq(targets_.size()))
      emitStep(index);

    removeUnreachableBlocks(builder_.function);
    DominatorTree dominators(builder_.function);
    restoreDominance(dominators);
    PromoteMemToReg(variables_, dominators);
  }

private:
  /// What the lanes that go to a step leave for it.
  struct Target {
    BasicBlock* start = nullptr;
    AllocaInst* mask = nullptr;
    /// For each phi, a variable for each of its parts.
    std::vector<SmallVector<AllocaInst*, 1>> phis;
  };

  struct Edge {
    unsigned target;
    Value* mask;
  };

  Value* emitExistingLanes() {
    if (geometry_.isSerial)
      return builder_.getIntN(geometry_.width, 1);
    const bool isFixed = geometry_.hasFixedThreadCount();
    if (isFixed && geometry_.maxThreads() % geometry_.width == 0)
      return builder_.fullMask();
    Function& function = builder_.function;
    Value* width = builder_.getInt32(geometry_.width);
    Value* remaining = isFixed ? static_cast<Value*>(builder_.getInt32(geometry_.maxThreads()))
                               : parameter(function, Parameter::ThreadCount);
    if (geometry_.maxSimdgroups() > 1)
      remaining =
          builder_.CreateSub(remaining, builder_.CreateMul(parameter(function, Parameter::Simdgroup), width));
    Value* missing = builder_.CreateBinaryIntrinsic(Intrinsic::usub_sat, width, remaining);
    return builder_.CreateLShr(builder_.fullMask(), builder_.CreateZExtOrTrunc(missing, builder_.maskType()));
  }

  AllocaInst* newVariable(Type* type) { return variables_.emplace_back(builder_.newVariable(type)); }
  Value* read(AllocaInst* variable) { return builder_.CreateLoad(variable->getAllocatedType(), variable); }

  Target declare(const Schedule::Step& step) {
    Target target{builder_.newBlock(step.block->getName()), newVariable(builder_.maskType())};
    for (const PHINode& phi : step.block->phis())
      target.phis.push_back(
          map_to_vector<1>(values_.partTypes(phi), [&](Type* type) { return newVariable(type); }));
    return target;
  }

  void emitStep(unsigned index) {
    const Schedule::Step& step = schedule_.steps()[index];
    const LaneBuilder::Memo::ScopeTy scope(builder_.memo);
    multiplier_.forgetFactors();
    builder_.SetInsertPoint(targets_[index].start);
    builder_.SetCurrentDebugLocation(step.block->getFirstNonPHIIt()->getDebugLoc());
    Value* mask = step.waiting.empty() ? allLanes_ : read(targets_[index].mask);
    if (step.mayBeEmpty && !step.waiting.empty()) {
      BasicBlock* skip = builder_.newBlock();
      BasicBlock* body = builder_.newBlock();
      builder_.branch(builder_.CreateIsNotNull(mask), isRare(*step.block) ? Odds::Unlikely : Odds::Even, body,
                      skip);
      builder_.SetInsertPoint(skip);
      leave(index, {});
      builder_.SetInsertPoint(body);
    }
    for (const auto [phi, variables] : zip_equal(step.block->phis(), targets_[index].phis))
      values_.defineParts(phi,
                          map_to_vector<4>(variables, [&](AllocaInst* variable) { return read(variable); }));
    if (isRare(*step.block) && emitLaneByLane(values_, *step.block, mask))
      return emitTerminator(index, mask);

    const std::vector<AccessGroup> groups = groupAccesses(*step.block, divergence_);
    DenseMap<const Instruction*, const AccessGroup*> groupAt;
    for (const AccessGroup& group : groups) {
      const bool isStore = isa<StoreInst>(group.members[0].instruction);
      groupAt[(isStore ? group.members.back() : group.members.front()).instruction] = &group;
    }
    for (Instruction& instruction : make_range(step.block->getFirstNonPHIIt(), step.block->end())) {
      builder_.SetCurrentDebugLocation(instruction.getDebugLoc());
      if (const AccessGroup* group = groupAt.lookup(&instruction))
        (isa<StoreInst>(instruction) ? widenStores : widenLoads)(values_, *group, mask,
                                                                 savesCodeIn(*step.block));
      else if (instruction.isTerminator())
        emitTerminator(index, mask);
      else
        emitInstruction(instruction, mask);
    }
  }

  /// Such as the edge cases of a tiled product's last stores, which would be most of its code.
  bool savesCodeIn(const BasicBlock& block) const {
    return schedule_.steps().size() > manySteps && !loops_.getLoopFor(&block);
  }

  void emitInstruction(Instruction& instruction, Value* mask) {
    const auto primitive = passes::primitiveOf(instruction);
    if (passes::accessOf(instruction)) {
      if (instruction.isAtomic())
        widenAtomic(values_, instruction, mask);
    } else if (primitive == Primitive::ThreadgroupBarrier) {
      builder_.Insert(instruction.clone());
      multiplier_.forgetFactors();
    } else if (const auto* fence = dyn_cast<FenceInst>(&instruction)) {
      builder_.CreateFence(fence->getOrdering());
    } else if (primitive == Primitive::Access || primitive == Primitive::SimdgroupBarrier ||
               (isa<IntrinsicInst>(instruction) && instruction.getType()->isVoidTy())) {
      // Lanes are in lock-step already, and hints about one thread say nothing of a vector.
    } else if (primitive == Primitive::ApproximateRsqrt) {
      values_.defineParts(instruction,
                          {estimateRsqrt(builder_, values_.scalarOrVector(instruction.getOperand(0)))});
    } else if (primitive == Primitive::Hook) {
      widenHook(values_, cast<CallInst>(instruction), mask);
      multiplier_.forgetFactors();
    } else if (primitive == Primitive::SimdMatrixMultiply) {
      multiplier_.widen(cast<CallInst>(instruction));
    } else if (primitive) {
      widenSimdOperation(values_, cast<CallInst>(instruction), mask);
    } else {
      values_.widenOperation(instruction);
    }
  }

  void emitTerminator(unsigned index, Value* mask) {
    const Schedule::Step& step = schedule_.steps()[index];
    const auto* branch = dyn_cast<BranchInst>(step.block->getTerminator());
    if (!branch) {
      builder_.CreateRet(builder_.getFalse());
      return;
    }
    const auto target = [&](unsigned successor) {
      return schedule_.indexOf(branch->getSuccessor(successor));
    };
    if (branch->isUnconditional() || target(0) == target(1)) {
      if (target(0) <= index)
        returnIfInterrupted();
      leave(index, {{target(0), mask}});
    } else if (step.diverges) {
      Value* taken = builder_.both(maskOf(values_, branch->getCondition()), mask);
      leave(index, {{target(0), taken}, {target(1), builder_.CreateXor(mask, taken)}});
    } else {
      const std::array sides{builder_.newBlock(), builder_.newBlock()};
      builder_.CreateCondBr(values_.scalar(branch->getCondition()), sides[0], sides[1],
                            branch->getMetadata(LLVMContext::MD_prof));
      for (const unsigned successor : seq(2U)) {
        const LaneBuilder::Memo::ScopeTy scope(builder_.memo);
        builder_.SetInsertPoint(sides[successor]);
        leave(index, {{target(successor), mask}});
      }
    }
  }

  void returnIfInterrupted() {
    BasicBlock* stop = builder_.newBlock("interrupted");
    BasicBlock* proceed = builder_.newBlock();
    LoadInst* poll = builder_.CreateLoad(builder_.getInt32Ty(), interrupted_, /*isVolatile=*/true);
    poll->setMetadata(interruptPoll, MDNode::get(builder_.getContext(), {}));
    builder_.branch(builder_.CreateIsNull(poll), Odds::Likely, proceed, stop);
    ReturnInst::Create(builder_.getContext(), builder_.getTrue(), stop);
    builder_.SetInsertPoint(proceed);
  }

  /// Hands lanes to their targets, and goes on with the earliest step that may have any.
  void leave(unsigned index, ArrayRef<Edge> edges) {
    const Schedule::StepSet& waiting = schedule_.steps()[index].waiting;
    for (const Edge& edge : edges)
      send(index, edge, is_contained(waiting, edge.target));

    const auto sent = map_to_vector(edges, [](const Edge& edge) { return edge.target; });
    const unsigned next = schedule_.next(index, sent);
    for (const unsigned later : schedule_.steps()[next].waiting) {
      if (!is_contained(waiting, later) && !is_contained(sent, later))
        clear(targets_[later]);
    }
    builder_.CreateBr(targets_[next].start);
  }

  void clear(const Target& target) {
    builder_.CreateStore(builder_.getIntN(builder_.width, 0), target.mask);
    for (const auto& variables : target.phis) {
      for (AllocaInst* variable : variables)
        builder_.CreateStore(PoisonValue::get(variable->getAllocatedType()), variable);
    }
  }

  void send(unsigned index, const Edge& edge, bool othersMayWait) {
    const Target& target = targets_[edge.target];
    BasicBlock* from = schedule_.steps()[index].block;
    const auto assign = [&](bool blends) {
      builder_.CreateStore(blends ? builder_.CreateOr(read(target.mask), edge.mask) : edge.mask, target.mask);
      for (const auto [phi, variables] :
           zip_equal(schedule_.steps()[edge.target].block->phis(), target.phis)) {
        for (const auto [part, variable] :
             zip_equal(values_.partsFor(phi, phi.getIncomingValueForBlock(from)), variables))
          builder_.CreateStore(blends ? builder_.blend(edge.mask, part, read(variable)) : part, variable);
      }
      return Values();
    };
    // Without mask registers a blend costs more than testing whether all lanes came this way.
    const auto blend = [&] {
      if (builder_.isa.hasMaskRegisters)
        return assign(true);
      return builder_.choose(
          builder_.CreateICmpEQ(edge.mask, builder_.fullMask()), Odds::Even, [&] { return assign(false); },
          [&] { return assign(true); });
    };
    if (!othersMayWait || target.phis.empty())
      assign(othersMayWait);
    else if (isPredictable(*from))
      builder_.ifThen(builder_.CreateIsNotNull(edge.mask), Odds::Even, [&] { blend(); });
    else
      blend();
  }

  /// A comparison of indices, such as a strided loop's, mostly sends all lanes one way. Testing for that is
  /// cheaper than blending.
  bool isPredictable(const BasicBlock& block) const {
    if (!schedule_.stepOf(&block).diverges)
      return false;
    const auto* comparison = dyn_cast<ICmpInst>(cast<BranchInst>(block.getTerminator())->getCondition());
    return comparison && none_of(comparison->operand_values(),
                                 [&](const Value* value) { return divergence_.shapeOf(value).isVarying(); });
  }

  /// A block that is skipped no longer dominates its uses, but then they are skipped too. Such a value
  /// becomes a variable that is poison on the way round.
  void restoreDominance(const DominatorTree& dominators) {
    for (Instruction* value : to_vector(make_pointer_range(instructions(builder_.function)))) {
      SmallVector<Use*> stranded;
      BasicBlock* common = value->getParent();
      for (Use& use : value->uses()) {
        auto* user = cast<Instruction>(use.getUser());
        if (user->getParent() != value->getParent() && !dominators.dominates(value, use)) {
          stranded.push_back(&use);
          common = dominators.findNearestCommonDominator(common, user->getParent());
        }
      }
      if (stranded.empty())
        continue;
      AllocaInst* variable = newVariable(value->getType());
      builder_.SetInsertPoint(common->getTerminator());
      builder_.CreateStore(PoisonValue::get(value->getType()), variable);
      builder_.SetInsertPoint(*value->getInsertionPointAfterDef());
      builder_.CreateStore(value, variable);
      for (Use* use : stranded) {
        auto* user = cast<Instruction>(use->getUser());
        const auto* phi = dyn_cast<PHINode>(user);
        builder_.SetInsertPoint(phi ? phi->getIncomingBlock(*use)->getTerminator() : user);
        use->set(read(variable));
      }
    }
  }

  const Geometry& geometry_;
  const Divergence divergence_;
  const Schedule& schedule_;
  const LoopInfo loops_;
  LaneBuilder builder_;
  WideValues values_;
  MatrixMultiplier multiplier_;
  Value* allLanes_ = nullptr;
  Value* interrupted_ = nullptr;
  std::vector<Target> targets_;
  std::vector<AllocaInst*> variables_;
};

} // namespace

Function& widen(Function& thread, const Geometry& geometry, const Isa& isa) {
  auto* type =
      FunctionType::get(Type::getInt1Ty(thread.getContext()), thread.getFunctionType()->params(), false);
  Function& wide = *Function::Create(type, GlobalValue::ExternalLinkage, "simdgroup", thread.getParent());
  wide.setSubprogram(thread.getSubprogram());
  Widener(thread, wide, geometry, isa).run();
  thread.eraseFromParent();
  return wide;
}

} // namespace ingot::cpu
