// For how many iterations a loop's conditions are sure to hold, worked out before the loop starts.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>

namespace llvm {
class Loop;
}

namespace ingot::cpu {

/// Emits its arithmetic in the loop's preheader, where what nobody uses is left for ADCE.
class Progressions {
public:
  /// The first `iterations` (an i64) values are `start`, `start + step`, ...; null stands for all.
  struct Progression {
    llvm::Value* start = nullptr;
    llvm::Value* step = nullptr;
    llvm::Value* iterations = nullptr;
  };

  /// For a loop with a preheader and one latch.
  explicit Progressions(const llvm::Loop& loop);

  /// Empty unless the integer moves by the same amount in each iteration.
  std::optional<Progression> of(llvm::Value* value);

  /// An i64: the comparison is true in at least that many iterations from the first. Null if unknown.
  llvm::Value* iterationsWhile(llvm::CmpInst::Predicate predicate, llvm::Value* left, llvm::Value* right);

  /// Of two counts of iterations, of which either may be null.
  llvm::Value* fewer(llvm::Value* first, llvm::Value* second);

private:
  std::optional<Progression> derive(llvm::Instruction& instruction);
  std::optional<Progression> ofInduction(llvm::PHINode& phi);
  llvm::Value* iterationsBetween(const Progression& value, llvm::Value* lowest, llvm::Value* highest);
  llvm::Value* frozen(llvm::Value* value);

  const llvm::Loop& loop_;
  llvm::IRBuilder<> builder_;
  llvm::DenseMap<llvm::Value*, std::optional<Progression>> known_;
  unsigned depth_ = 0;
};

} // namespace ingot::cpu
