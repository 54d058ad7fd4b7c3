// The shape of every value and the schedule of the blocks, which depend on each other: a branch on a value
// that is not uniform makes lanes wait, and a phi that lanes reach at different times is varying. Both start
// from the most hopeful assumption and descend to a fixed point.
#pragma once

#include "compiler/cpu/schedule.h"
#include "compiler/cpu/shape_rules.h"

#include <llvm/ADT/DenseSet.h>

namespace llvm {
class PHINode;
class Value;
} // namespace llvm

namespace ingot::cpu {

class Divergence {
public:
  /// Among which threads values are compared.
  enum class Scope { Simdgroup, Threadgroup };

  Divergence(llvm::Function& thread, unsigned width, Scope scope);

  const Schedule& schedule() const { return schedule_; }
  bool isUniform(const llvm::Value* value) const;
  Shape shapeOf(const llvm::Value* value) const;
  /// Null for a value of which no more is known than that it is uniform.
  const Derivation* derivationOf(const llvm::Value* value) const;

private:
  void findIndices(llvm::Function& thread);
  bool update(llvm::Instruction& instruction);
  Derivation derive(llvm::Instruction& instruction) const;
  Shape shapeOfPhi(const llvm::PHINode& phi) const;
  Shape shapeOfLoad(llvm::Instruction& load) const;
  Shape uniformIf(bool isUniform, const llvm::Value& value) const;

  unsigned width_;
  Scope scope_;
  Schedule schedule_;
  llvm::DenseMap<const llvm::Value*, Derivation> derivations_;
  /// The integers that addresses are made from. Elsewhere, several classes or a guard would gain nothing.
  llvm::DenseSet<const llvm::Value*> indices_;
  /// The steps before this one have been visited at least once.
  unsigned visitedSteps_ = 0;
};

} // namespace ingot::cpu
