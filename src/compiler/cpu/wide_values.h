// Each value of the thread function as the SIMD-group has it. A varying value is a vector. Any other is its
// leaders, and becomes a vector only where one is asked for, so that index arithmetic stays scalar:
//
//     %i = add %first, %lane                 %i.leader = %first
//     %offset = shl %i, 2           ──▶      %offset.leader = shl %i.leader, 2
//     %x = load float, %offset               %x = load <32 x float>, %offset.leader
#pragma once

#include "compiler/cpu/divergence.h"
#include "compiler/cpu/lane_builder.h"

namespace ingot::cpu {

class WideValues {
public:
  /// Binds the parameters of `thread` to those of the builder's function.
  WideValues(llvm::Function& thread, const Divergence& divergence, LaneBuilder& builder);

  const Divergence& divergence;
  LaneBuilder& builder;

  /// Always exact, whether or not the value's guard holds.
  llvm::Value* vector(llvm::Value* value);
  /// Of a value that is not varying. If it is guarded, right only where guard() is true.
  llvm::Value* lane(llvm::Value* value, unsigned lane);
  llvm::Value* scalar(llvm::Value* uniform) { return lane(uniform, 0); }
  llvm::Value* scalarOrVector(llvm::Value* value);
  llvm::Value* guard(llvm::Value* value);

  /// The parts that carry a phi's value: its vector, or its leaders.
  Values partsFor(const llvm::PHINode& phi, llvm::Value* incoming);
  llvm::SmallVector<llvm::Type*, 4> partTypes(const llvm::PHINode& phi);
  void defineParts(const llvm::Value& value, Values parts);
  /// A value that exists as a vector, and has its shape where `guard` is true.
  void defineVector(const llvm::Value& value, llvm::Value* vector, llvm::Value* guard);

  /// Emits an instruction that has no side effects.
  void widenOperation(llvm::Instruction& operation);

  /// Whether `lowest` and the `span` values above it all lie on one side of where the type wraps.
  llvm::Value* staysUnwrapped(llvm::Value* lowest, uint64_t span, bool isSigned);

private:
  struct Forms {
    Values leaders;
    llvm::Value* vector = nullptr;
    llvm::Value* guard = nullptr;
  };

  llvm::Value* vectorFromLeaders(llvm::Value* value);
  llvm::Value* emitVector(llvm::Instruction& operation);
  llvm::Value* emitScalar(llvm::Instruction& operation, unsigned lane);
  llvm::Value* emitLeader(llvm::Instruction& operation, const Derivation& derivation, unsigned leader,
                          llvm::Value*& guard);

  llvm::DenseMap<const llvm::Value*, Forms> forms_;
};

} // namespace ingot::cpu
