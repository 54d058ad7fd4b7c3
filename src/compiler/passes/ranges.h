#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

namespace llvm {
class ScalarEvolution;
}

namespace ingot::passes {

/// The values that an integer can have at a place, given the branches that lead there.
class RangeAnalysis {
public:
  RangeAnalysis(llvm::Function& function, const llvm::DominatorTree& dominators,
                llvm::ScalarEvolution& evolution);

  llvm::ConstantRange rangeIn(llvm::Value* value, const llvm::BasicBlock* block) {
    return rangeAt(value, {block, nullptr}, 0);
  }

private:
  /// A block, or with `successor` the edge that leaves it.
  struct Place {
    const llvm::BasicBlock* block;
    const llvm::BasicBlock* successor;
  };

  /// After `edge`, `value + addend` stands in `relation` to `other`.
  struct Fact {
    llvm::BasicBlockEdge edge;
    llvm::APInt addend;
    llvm::CmpInst::Predicate relation;
    llvm::Value* other;
  };

  void learn(llvm::Value* condition, bool isTrue, const llvm::BasicBlockEdge& edge, unsigned depth);
  llvm::ConstantRange rangeAt(llvm::Value* value, Place place, unsigned depth);
  llvm::ConstantRange rangeFromOperands(llvm::Instruction& instruction, Place place, unsigned depth);

  const llvm::DominatorTree& dominators_;
  llvm::ScalarEvolution& evolution_;
  llvm::DenseMap<llvm::Value*, llvm::SmallVector<Fact, 1>> facts_;
  llvm::DenseMap<std::tuple<llvm::Value*, const llvm::BasicBlock*, const llvm::BasicBlock*>,
                 llvm::ConstantRange>
      known_;
};

} // namespace ingot::passes
