// Partial linearisation, after Moll and Hack: the order in which a SIMD-group visits blocks.
//
// Blocks are numbered so that every edge but a loop's back edge leads forward. A SIMD-group always goes to
// the earliest block that may have lanes. So a branch on which all lanes agree stays a branch, and after a
// divergent one the later side waits:
//
//       A           A: lanes for C wait
//      ╱ ╲          B: lanes for C and D wait; skipped if it has none
//     B   C   ──▶   C: lanes for D wait; skipped if it has none
//      ╲ ╱          D: nothing waits, so all lanes are here
//       D
//
// Loops need no rule of their own. The latch is a loop's last block, so lanes that leave wait until it
// finds none to send round again.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <vector>

namespace llvm {
class BasicBlock;
class Function;
} // namespace llvm

namespace ingot::cpu {

/// Gives the function the form that a Schedule needs: one return, two-way branches, and natural loops in
/// LCSSA form, each with a preheader and a latch that does nothing but go back.
void normalizeControlFlow(llvm::Function& thread);

class Schedule {
public:
  /// In ascending order.
  using StepSet = llvm::SmallVector<unsigned, 4>;

  struct Step {
    llvm::BasicBlock* block = nullptr;
    /// The later steps for which lanes may be waiting while this one runs.
    StepSet waiting;
    /// Lanes may disagree on its branch.
    bool diverges = false;
    /// It may be reached without any lanes.
    bool mayBeEmpty = false;
    /// Lanes may reach it at different times, so that its phis differ between lanes.
    bool isJoin = false;
  };

  explicit Schedule(llvm::Function& thread);

  const std::vector<Step>& steps() const { return steps_; }
  unsigned indexOf(const llvm::BasicBlock* block) const { return indices_.at(block); }
  const Step& stepOf(const llvm::BasicBlock* block) const { return steps_[indexOf(block)]; }

  /// Where to go from step `from` after sending lanes to `targets`.
  unsigned next(unsigned from, llvm::ArrayRef<unsigned> targets) const;

  /// Marks more branches as divergent and works out what follows. Returns whether there were any.
  bool addDivergence(llvm::function_ref<bool(const llvm::BasicBlock&)> diverges);

private:
  bool propagate(unsigned from, llvm::ArrayRef<unsigned> targets);

  std::vector<Step> steps_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> indices_;
};

} // namespace ingot::cpu
