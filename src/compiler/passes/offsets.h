#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/Instructions.h>

namespace ingot::passes {

/// `constant` plus the sum of `scale * value`, in wrapping 64-bit arithmetic. Values are sign-extended.
struct LinearSum {
  struct Term {
    llvm::Value* value;
    uint64_t scale;
    bool operator==(const Term&) const = default;
  };

  void add(llvm::Value* value, uint64_t scale = 1);
  void add(const LinearSum& other, uint64_t scale = 1);

  llvm::SmallVector<Term, 4> terms;
  uint64_t constant = 0;
};

/// How far each pointer of a function is from the start of its object.
class Offsets {
public:
  struct Roots {
    /// The offset of a pointer that is made from no other.
    llvm::function_ref<LinearSum(llvm::Value* root)> offsetOf;
    /// The integer that stands for the start of a pointer's object.
    llvm::function_ref<llvm::Value*(llvm::Value* pointer)> originOf;
  };

  /// Adds the integer phis and selects that mirror those of pointers. Every block must be reachable, no
  /// pointer may be a constant expression over a global, and the blocks must not change afterwards.
  Offsets(llvm::Function& function, Roots roots);

  LinearSum of(llvm::Value* pointer);

  /// Computes a sum for `user`, each part as early as its operands allow, and only once.
  llvm::Value* emit(LinearSum sum, llvm::Instruction& user);

private:
  struct Merge {
    llvm::PHINode* pointer;
    llvm::PHINode* remainder;
    LinearSum common;
  };

  LinearSum derive(llvm::Instruction& pointer);
  LinearSum derivePhi(llvm::PHINode& phi);
  LinearSum deriveSelect(llvm::SelectInst& select);
  llvm::Value* emitRemainder(llvm::Value* pointer, const LinearSum& common, llvm::Instruction& user);
  llvm::Value* emitStep(llvm::Value* sum, LinearSum::Term term, llvm::Instruction& user);
  llvm::BasicBlock* blockOf(llvm::Value* value) const;

  llvm::Function& function_;
  Roots roots_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> order_;
  llvm::DenseMap<llvm::Value*, LinearSum> sums_;
  llvm::SmallVector<Merge> merges_;
  /// By the sum so far, and the value and scale that are added to it.
  llvm::DenseMap<std::tuple<llvm::Value*, llvm::Value*, uint64_t>, llvm::Value*> emitted_;
};

} // namespace ingot::passes
