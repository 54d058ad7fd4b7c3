// Accesses at addresses of which nothing is known: each lane is checked, loaded or stored by itself.
#pragma once

#include "compiler/cpu/lane_builder.h"

namespace ingot::cpu {

/// An access for the lanes of `mask`. `offsets` is a vector; the others are vectors or scalars.
struct ScatteredAccess {
  /// Of the launch, whose Fault is filled in.
  llvm::Value* launchBlock = nullptr;
  llvm::Value* base = nullptr;
  llvm::Value* offsets = nullptr;
  /// Null if there is nothing to check.
  llvm::Value* extent = nullptr;
  llvm::Value* object = nullptr;
  llvm::Value* mask = nullptr;
};

/// What is read in place of memory that is out of bounds.
llvm::Value* zeroWord(LaneBuilder& builder);

/// Whether `span` bytes at `offset`, a scalar or a vector, lie within `extent`.
llvm::Value* emitInBounds(LaneBuilder& builder, llvm::Value* offset, uint64_t span, llvm::Value* extent);

/// The lanes that may go ahead with an access of `size` bytes.
llvm::Value* lanesInBounds(LaneBuilder& builder, const ScatteredAccess& access, unsigned size);

/// Fills in the launch's Fault, unless an earlier one has.
void recordFault(LaneBuilder& builder, llvm::Value* launchBlock, llvm::Value* object, llvm::Value* offset,
                 llvm::Value* extent);

/// Records a fault if any active lane is not among `permitted`.
void reportFaults(LaneBuilder& builder, const ScatteredAccess& access, llvm::Value* permitted);

llvm::Value* emitGather(LaneBuilder& builder, const ScatteredAccess& access, llvm::IntegerType* element);
void emitScatter(LaneBuilder& builder, const ScatteredAccess& access, llvm::Value* integers);

/// The same as calls of a function that keeps every register, so that a path which is seldom taken costs
/// the code around it nothing. The base, extent and object are scalars.
class OutlinedAccess {
public:
  OutlinedAccess(LaneBuilder& builder, const ScatteredAccess& access);

  llvm::Value* gather(int64_t distance, llvm::IntegerType* element);
  void scatter(int64_t distance, llvm::Value* integers);

private:
  void call(bool isStore, int64_t distance, llvm::IntegerType* element);

  LaneBuilder& builder_;
  ScatteredAccess access_;
};

} // namespace ingot::cpu
