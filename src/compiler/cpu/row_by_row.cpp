#include "compiler/cpu/row_by_row.h"

#include "compiler/cpu/divergence.h"
#include "compiler/cpu/gather_cost.h"
#include "compiler/passes/primitives.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace ingot::cpu {
namespace {

using namespace llvm;
using passes::Primitive;

/// With more arithmetic than this, a second turn costs more than gathering.
constexpr size_t operationsPerLoad = 12;
constexpr size_t mostCopiedInstructions = 1'500;

bool dividesConsecutiveLanes(const Instruction& operation, const Divergence& divergence, unsigned width) {
  const Derivation* derivation = divergence.derivationOf(&operation);
  if (!derivation || derivation->rule != Rule::SameQuotient || !divergence.isUniform(operation.getOperand(1)))
    return false;
  const Shape dividend = divergence.shapeOf(operation.getOperand(0));
  const auto* divisor = dyn_cast<ConstantInt>(operation.getOperand(1));
  return dividend.bits() >= 32 && dividend.classBits() == 0 && dividend.spread().span() == width - 1 &&
         (!divisor || divisor->getSExtValue() >= width);
}

/// Those that a thread meets outside loops and before it has had any effect, so that it can start again.
SmallVector<BinaryOperator*> findDivisions(Function& thread, const LoopInfo& loops,
                                           const Divergence& divergence, unsigned width) {
  SmallVector<BinaryOperator*> divisions;
  SmallPtrSet<const BasicBlock*, 16> harmless;
  for (BasicBlock* block : ReversePostOrderTraversal(&thread)) {
    if (loops.getLoopFor(block) ||
        !all_of(predecessors(block), [&](const BasicBlock* before) { return harmless.contains(before); }))
      continue;
    const auto effect = find_if(*block, [](const Instruction& instruction) {
      return instruction.mayWriteToMemory() && passes::primitiveOf(instruction) != Primitive::Access;
    });
    for (Instruction& instruction : make_range(block->begin(), effect)) {
      if (dividesConsecutiveLanes(instruction, divergence, width))
        divisions.push_back(cast<BinaryOperator>(&instruction));
    }
    if (effect == block->end())
      harmless.insert(block);
  }
  return divisions;
}

class RowByRow {
public:
  RowByRow(Function& thread, unsigned width)
      : thread_(thread), width_(width), builder_(thread.getContext()) {}

  void run(ArrayRef<BinaryOperator*> divisions) {
    BasicBlock* original = &thread_.getEntryBlock();
    SmallVector<BasicBlock*> blocks;
    for (BasicBlock* block : to_vector(make_pointer_range(thread_))) {
      blocks.push_back(CloneBasicBlock(block, copies_, ".row", &thread_));
      copies_[block] = blocks.back();
    }
    remapInstructionsInBlocks(blocks, copies_);

    BasicBlock* turn = newBlock("turn");
    BranchInst::Create(turn, BasicBlock::Create(thread_.getContext(), "", &thread_, original));
    BranchInst::Create(blocks[0], turn);
    end_ = newBlock("turn.end");
    BasicBlock* after = newBlock("turns.end");
    BasicBlock* exit = newBlock("turns.exit");
    builder_.SetInsertPoint(end_);
    outcome_ = builder_.CreatePHI(builder_.getInt32Ty(), 3);
    builder_.CreateCondBr(builder_.CreateICmpEQ(outcome_, builder_.getInt32(LaterRow)), turn, after);
    builder_.SetInsertPoint(after);
    builder_.CreateCondBr(builder_.CreateICmpEQ(outcome_, builder_.getInt32(Unsuited)), original, exit);
    ReturnInst::Create(thread_.getContext(), exit);

    for (BasicBlock* block : blocks) {
      if (isa<ReturnInst>(block->getTerminator())) {
        ReplaceInstWithInst(block->getTerminator(), BranchInst::Create(end_));
        outcome_->addIncoming(builder_.getInt32(Finished), block);
      }
    }
    for (BinaryOperator* division : divisions)
      replace(cast<BinaryOperator>(*copies_[division]));
  }

private:
  enum Outcome : uint32_t { Finished, LaterRow, Unsuited };

  struct Division {
    Value* dividend;
    Value* divisor;
    bool isSigned;

    bool operator==(const Division&) const = default;
  };

  struct Split {
    Division division;
    Instruction* row;
    Value* column;
  };

  BasicBlock* newBlock(const char* name) { return BasicBlock::Create(thread_.getContext(), name, &thread_); }

  void endTurnIf(Value* condition, Outcome outcome) {
    Instruction* next = &*builder_.GetInsertPoint();
    BasicBlock* block = next->getParent();
    BasicBlock* rest = block->splitBasicBlock(next);
    ReplaceInstWithInst(block->getTerminator(), BranchInst::Create(end_, rest, condition));
    outcome_->addIncoming(builder_.getInt32(outcome), block);
    builder_.SetInsertPoint(next);
  }

  Value* inFirstLane(Value* value) {
    Value* active = passes::emitPrimitive(builder_, Primitive::SimdBallot, {builder_.getTrue()});
    Value* lane = builder_.CreateBinaryIntrinsic(Intrinsic::cttz, active, builder_.getTrue());
    Value* result = ConstantInt::get(value->getType(), 0);
    for (unsigned bit = 0; bit < value->getType()->getIntegerBitWidth(); bit += 32) {
      Value* word = builder_.CreateTrunc(builder_.CreateLShr(value, bit), builder_.getInt32Ty());
      word = passes::emitPrimitive(builder_, Primitive::SimdShuffle, {word, lane});
      result =
          builder_.CreateOr(builder_.CreateShl(builder_.CreateZExt(word, value->getType()), bit), result);
    }
    return result;
  }

  /// With the top bits of the first dividend and of the divisor clear, no row reaches the point of wrapping.
  Split split(const Division& division) {
    Value* dividend = builder_.CreateFreeze(division.dividend);
    Value* divisor = division.divisor;
    Value* first = inFirstLane(dividend);
    endTurnIf(builder_.CreateOr(builder_.CreateICmpSLT(divisor, ConstantInt::get(divisor->getType(), width_)),
                                builder_.CreateIsNeg(first)),
              Unsuited);
    auto* row = builder_.Insert(BinaryOperator::CreateUDiv(first, divisor));
    Value* column = builder_.CreateSub(dividend, builder_.CreateMul(row, divisor));
    Value* isElsewhere = builder_.CreateICmpUGE(column, divisor);
    endTurnIf(division.isSigned ? builder_.CreateOr(isElsewhere, builder_.CreateIsNeg(dividend))
                                : isElsewhere,
              LaterRow);
    return {division, row, column};
  }

  void replace(BinaryOperator& operation) {
    const auto isEither = [&](unsigned one, unsigned other) {
      return operation.getOpcode() == one || operation.getOpcode() == other;
    };
    const Division division{operation.getOperand(0), operation.getOperand(1),
                            isEither(Instruction::SDiv, Instruction::SRem)};
    const DominatorTree dominators(thread_);
    const auto* found = find_if(splits_, [&](const Split& earlier) {
      return earlier.division == division && dominators.dominates(earlier.row, &operation);
    });
    builder_.SetInsertPoint(&operation);
    const Split parts = found != splits_.end() ? *found : splits_.emplace_back(split(division));
    operation.replaceAllUsesWith(isEither(Instruction::UDiv, Instruction::SDiv) ? parts.row : parts.column);
    operation.eraseFromParent();
  }

  Function& thread_;
  const unsigned width_;
  IRBuilder<> builder_;
  ValueToValueMapTy copies_;
  BasicBlock* end_ = nullptr;
  PHINode* outcome_ = nullptr;
  SmallVector<Split> splits_;
};

} // namespace

void runRowByRowIfFaster(Function& thread, unsigned width) {
  const DominatorTree dominators(thread);
  const LoopInfo loops(dominators);
  if (loops.empty() || thread.getInstructionCount() > mostCopiedInstructions)
    return;
  const Divergence divergence(thread, width, Divergence::Scope::Simdgroup);
  const auto divisions = findDivisions(thread, loops, divergence, width);
  if (divisions.empty() || any_of(loops.getLoopsInPreorder(), [&](const Loop* loop) {
        const GatherCost cost = gatherCostOf(*loop, divergence);
        return loop->isInnermost() && cost.operations >= (cost.gathers + cost.bets) * operationsPerLoad;
      }))
    return;
  RowByRow(thread, width).run(divisions);
  normalizeControlFlow(thread);
}

} // namespace ingot::cpu
