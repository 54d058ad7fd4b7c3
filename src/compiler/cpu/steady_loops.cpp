#include "compiler/cpu/steady_loops.h"

#include "compiler/cpu/odds.h"
#include "compiler/cpu/progression.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace ingot::cpu {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

/// Fewer do not repay their counting.
constexpr uint64_t fewestIterations = 8;
/// A copy is worth compiling if it saves a test for this many instructions.
constexpr size_t instructionsPerTest = 200;
constexpr size_t mostCopiedInstructions = 4'000;
constexpr uint64_t fastPathOdds = 100;

class SteadyLoop {
public:
  SteadyLoop(Loop& loop, const LoopInfo& loops)
      : loop_(loop), progressions_(loop), builder_(loop.getLoopPreheader()->getTerminator()),
        iterations_(builder_.getInt64(UINT64_MAX)) {
    SmallVector<Instruction*> own;
    for (BasicBlock* block : loop.blocks()) {
      size_ += block->size();
      if (loops.getLoopFor(block) == &loop)
        append_range(own, make_pointer_range(*block));
      else
        holdsLongLoop_ |=
            any_of(*block, [](const Instruction& inner) { return inner.hasMetadata(interruptPoll); });
    }
    isLong_ = guessWhetherLong(own);
    lastOfLength_ = builder_.GetInsertPoint()->getPrevNode();
    for (Instruction* instruction : own) {
      assumeNoLaneLeaves(*instruction);
      assumeFastPaths(*instruction);
    }
  }

  size_t size() const { return size_; }
  bool isWorthwhile() const {
    return !match(isLong_, m_Zero()) && !holdsLongLoop_ && tests_ * instructionsPerTest >= size_;
  }

  void emit() {
    ValueToValueMapTy copies;
    copyBlocks(copies);
    PHINode* iteration = connect(copies);
    for (const auto& [original, constant] : assumed_)
      replaceInCopy(copies, original, constant);
    // Unlike the 32-bit index that it extends, a 64-bit progression can become a moving pointer.
    for (const auto& [extension, progression] : extensions_) {
      builder_.SetInsertPoint(cast<Instruction>(copies[extension]));
      replaceInCopy(copies, extension,
                    builder_.CreateAdd(builder_.CreateMul(iteration, progression.step), progression.start));
    }
  }

private:
  /// In two or three instructions, since short loops pay for it too.
  Value* guessWhetherLong(ArrayRef<Instruction*> own) {
    Progressions progressions(loop_);
    for (Instruction* instruction : own) {
      Value* left = nullptr;
      Value* right = nullptr;
      BasicBlock* successor = nullptr;
      if (!match(instruction, m_UMin(m_Value(left), m_CombineAnd(m_ConstantInt(), m_Value(right)))) &&
          !(match(instruction, m_Br(m_ICmp(m_Value(left), m_Value(right)), successor, successor)) &&
            loop_.isLoopExiting(instruction->getParent())))
        continue;
      const auto first = progressions.of(left), second = progressions.of(right);
      if (!first || !second)
        continue;
      Value* gap = builder_.CreateSub(second->start, first->start);
      Value* closing = builder_.CreateSub(first->step, second->step);
      Value* needed = builder_.CreateMul(closing, ConstantInt::get(gap->getType(), fewestIterations - 1));
      return builder_.CreateSelect(builder_.CreateIsNeg(closing), builder_.CreateICmpSLE(gap, needed),
                                   builder_.CreateICmpSGE(gap, needed));
    }
    return builder_.getTrue();
  }

  void assumeNoLaneLeaves(Instruction& instruction) {
    const auto* branch = dyn_cast<BranchInst>(&instruction);
    Value* distance = nullptr;
    ConstantInt* reach = nullptr;
    if (branch && branch->isConditional() && loop_.isLoopExiting(branch->getParent())) {
      assume(branch->getCondition(), loop_.contains(branch->getSuccessor(0)));
    } else if (match(&instruction, m_UMin(m_Value(distance), m_ConstantInt(reach)))) {
      // This is how index_masks.cpp finds the lanes that have not reached a bound.
      if (Value* iterations = progressions_.iterationsWhile(CmpInst::ICMP_UGE, distance, reach))
        tests_ += assumeFor(iterations, &instruction, reach);
    }
  }

  void assumeFastPaths(Instruction& instruction) {
    if (const auto outcome = likelyOutcome(instruction, fastPathOdds)) {
      tests_ += assume(instruction.getOperand(0), *outcome);
    } else if (isa<ZExtInst, SExtInst>(instruction) && instruction.getType()->isIntegerTy(64) &&
               !isa<IntrinsicInst>(instruction.getOperand(0))) {
      if (const auto progression = progressions_.of(&instruction)) {
        extensions_.emplace_back(&instruction, *progression);
        limit(progression->iterations);
      }
    }
  }

  void limit(Value* iterations) { iterations_ = progressions_.fewer(iterations_, iterations); }

  /// Returns how many tests that saves.
  size_t assume(Value* condition, bool outcome, unsigned depth = 0) {
    Constant* constant = builder_.getInt1(outcome);
    if (condition->getType() != constant->getType() || isa<Constant>(condition) || depth == 16)
      return 0;
    if (const Constant* earlier = assumed_.lookup(condition))
      return earlier == constant;

    Value* left = nullptr;
    Value* right = nullptr;
    Value* iterations = nullptr;
    CmpPredicate predicate;
    if (loop_.isLoopInvariant(condition)) {
      iterations = builder_.CreateSExt(builder_.CreateICmpEQ(builder_.CreateFreeze(condition), constant),
                                       builder_.getInt64Ty());
    } else if (outcome ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
                       : match(condition, m_LogicalOr(m_Value(left), m_Value(right)))) {
      const size_t saved = assume(left, outcome, depth + 1);
      return saved + assume(right, outcome, depth + 1);
    } else if (match(condition, m_Not(m_Value(left)))) {
      return assume(left, !outcome, depth + 1);
    } else if (match(condition, m_Freeze(m_Value(left)))) {
      return assume(left, outcome, depth + 1);
    } else if (match(condition, m_ICmp(predicate, m_Value(left), m_Value(right)))) {
      iterations = progressions_.iterationsWhile(
          outcome ? CmpInst::Predicate(predicate) : CmpInst::getInversePredicate(predicate), left, right);
    }
    return iterations ? assumeFor(iterations, condition, constant) : 0;
  }

  size_t assumeFor(Value* iterations, Value* value, Constant* constant) {
    limit(iterations);
    assumed_[value] = constant;
    return 1;
  }

  void copyBlocks(ValueToValueMapTy& copies) {
    Function* function = loop_.getHeader()->getParent();
    SmallVector<BasicBlock*> blocks;
    for (BasicBlock* block : loop_.blocks()) {
      blocks.push_back(CloneBasicBlock(block, copies, ".steady", function));
      blocks.back()->moveBefore(loop_.getHeader());
      copies[block] = blocks.back();
    }
    remapInstructionsInBlocks(blocks, copies);
    copied_.insert_range(blocks);

    SmallVector<Loop::Edge> exits;
    loop_.getExitEdges(exits);
    for (const auto& [from, to] : exits) {
      for (PHINode& phi : to->phis())
        phi.addIncoming(copyOf(copies, phi.getIncomingValueForBlock(from)), cast<BasicBlock>(copies[from]));
    }
  }

  static Value* copyOf(ValueToValueMapTy& copies, Value* original) {
    Value* copy = copies.lookup(original);
    return copy ? copy : original;
  }

  /// Leads from the preheader through the copy to the original, and returns the copy's count of iterations.
  PHINode* connect(ValueToValueMapTy& copies) {
    BasicBlock* preheader = loop_.getLoopPreheader();
    BasicBlock* header = loop_.getHeader();
    auto* steadyHeader = cast<BasicBlock>(copies[header]);
    auto* steadyLatch = cast<BasicBlock>(copies[loop_.getLoopLatch()]);
    BasicBlock* next = BasicBlock::Create(header->getContext(), "steady.next", header->getParent(), header);
    steadyLatch->getTerminator()->replaceSuccessorWith(steadyHeader, next);
    steadyHeader->replacePhiUsesWith(steadyLatch, next);
    for (PHINode& phi : header->phis())
      phi.addIncoming(cast<PHINode>(copies[&phi])->getIncomingValueForBlock(next), next);

    BasicBlock* counting = preheader->splitBasicBlock(
        lastOfLength_ ? lastOfLength_->getNextNode() : &preheader->front(), "steady.count");
    steadyHeader->replacePhiUsesWith(preheader, counting);
    for (PHINode& phi : header->phis())
      phi.addIncoming(phi.getIncomingValueForBlock(counting), preheader);
    builder_.SetInsertPoint(counting->getTerminator());
    ReplaceInstWithInst(counting->getTerminator(),
                        BranchInst::Create(header, steadyHeader, builder_.CreateIsNull(iterations_)));
    ReplaceInstWithInst(preheader->getTerminator(), BranchInst::Create(counting, header, isLong_));

    builder_.SetInsertPoint(steadyHeader, steadyHeader->begin());
    PHINode* iteration = builder_.CreatePHI(builder_.getInt64Ty(), 2);
    builder_.SetInsertPoint(next);
    Value* done = builder_.CreateNUWAdd(iteration, builder_.getInt64(1));
    builder_.CreateCondBr(builder_.CreateICmpEQ(done, iterations_), header, steadyHeader,
                          MDBuilder(header->getContext()).createBranchWeights(1, 127));
    iteration->addIncoming(builder_.getInt64(0), counting);
    iteration->addIncoming(done, next);
    return iteration;
  }

  void replaceInCopy(ValueToValueMapTy& copies, Value* original, Value* replacement) const {
    copyOf(copies, original)->replaceUsesWithIf(replacement, [&](const Use& use) {
      return copied_.contains(cast<Instruction>(use.getUser())->getParent());
    });
  }

  Loop& loop_;
  Progressions progressions_;
  IRBuilder<> builder_;
  /// For this many, all that is assumed holds.
  Value* iterations_;
  /// By its own bounds. The rest of the counting follows `lastOfLength_`, and is skipped otherwise.
  Value* isLong_ = nullptr;
  Instruction* lastOfLength_ = nullptr;
  MapVector<Value*, Constant*> assumed_;
  SmallVector<std::pair<Instruction*, Progressions::Progression>> extensions_;
  SmallPtrSet<const BasicBlock*, 16> copied_;
  size_t size_ = 0;
  size_t tests_ = 0;
  bool holdsLongLoop_ = false;
};

} // namespace

bool addSteadyLoops(Function& function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (Loop* loop : to_vector(loops))
    simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
  for (Loop* loop : loops)
    formLCSSARecursively(*loop, dominators, &loops, nullptr);

  size_t budget = mostCopiedInstructions;
  SmallPtrSet<const Loop*, 8> outOfDate;
  for (Loop* loop : reverse(loops.getLoopsInPreorder())) {
    if (outOfDate.contains(loop) || !loop->isLoopSimplifyForm())
      continue;
    SteadyLoop steady(*loop, loops);
    if (!steady.isWorthwhile() || steady.size() > budget)
      continue;
    budget -= steady.size();
    steady.emit();
    for (const Loop* outer = loop; outer; outer = outer->getParentLoop())
      outOfDate.insert(outer);
  }
  return !outOfDate.empty();
}

} // namespace ingot::cpu
