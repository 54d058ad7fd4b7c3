// Where the lanes of an access lie when nothing is known of their pattern, and which of them are in bounds.
// An offset is mostly a scalar plus a 32-bit index. Its check then becomes a range of indices, so that no
// vector of 64-bit values is needed:
//
//     start + 4 * zext(index) < extent - 3      ──▶      index - first <= last - first
#pragma once

#include "compiler/cpu/lane_builder.h"

namespace ingot::cpu {

/// In bytes, `start + scale * index` for each lane.
struct LaneOffsets {
  llvm::Value* start = nullptr;
  uint64_t scale = 1;
  /// Of at most 32 bits, or of 64 with a scale of 1.
  llvm::Value* indices = nullptr;
  bool isSigned = true;

  bool isNarrow() const { return indices->getType()->getScalarSizeInBits() <= 32; }
  /// For one index or for a vector of them.
  llvm::Value* at(LaneBuilder& builder, llvm::Value* index) const;
  /// With indices of 32 or 64 bits.
  LaneOffsets inWords(LaneBuilder& builder) const;
};

/// An access for the lanes of `mask`. With narrow offsets the base and extent are scalars; otherwise they
/// may be vectors too.
struct ScatteredAccess {
  /// Of the launch, whose Fault is filled in.
  llvm::Value* launchBlock = nullptr;
  llvm::Value* base = nullptr;
  LaneOffsets offsets;
  /// Null if there is nothing to check.
  llvm::Value* extent = nullptr;
  llvm::Value* object = nullptr;
  llvm::Value* mask = nullptr;
};

/// What is read in place of memory that is out of bounds.
llvm::Value* zeroWord(LaneBuilder& builder, llvm::Type* pointerType);

/// Whether `span` bytes at `offset`, a scalar or a vector, lie within `extent`.
llvm::Value* emitInBounds(LaneBuilder& builder, llvm::Value* offset, uint64_t span, llvm::Value* extent);

class Places {
public:
  /// For elements of `size` bytes.
  Places(LaneBuilder& builder, const ScatteredAccess& access, unsigned size);

  /// The mask of lanes that may go ahead.
  llvm::Value* permitted() const;
  /// The mask of lanes whose address is a multiple of the size.
  llvm::Value* aligned() const;
  llvm::Value* pointers() const;

  /// Readies pointerOf(), in temporary slot 0.
  void spill();
  llvm::Value* pointerOf(llvm::Value* lane) const;

  /// Loads each lane by itself, without a branch: those that may not go ahead read a harmless place.
  llvm::Value* loadLaneByLane(llvm::Type* element);
  /// The same for AVX2, sooner where the lanes of each register lie within two registers' length of its
  /// first, as they do at the edge of a row or of a buffer, and in a butterfly.
  llvm::Value* loadByRegisters(llvm::Type* element);

private:
  llvm::Value* loadWindows(llvm::Type* element, unsigned registers,
                           llvm::function_ref<llvm::Value*()> otherwise);
  void narrowToBounds(const LaneOffsets& offsets);
  llvm::Value* pointerAt(llvm::Value* index) const;
  bool isNarrow() const { return access_.offsets.isNarrow(); }

  LaneBuilder& builder_;
  const ScatteredAccess& access_;
  unsigned size_;
  /// A lane lies at `origin_ + scale * index`, with a signed index.
  llvm::Value* origin_ = nullptr;
  llvm::Value* indices_ = nullptr;
  /// For each lane; null if there is nothing to check.
  llvm::Value* inBounds_ = nullptr;
  /// Of narrow indices: the greatest that is in bounds, unless none is.
  llvm::Value* last_ = nullptr;
  llvm::Value* isEmpty_ = nullptr;
  llvm::Value* spilled_ = nullptr;
};

} // namespace ingot::cpu
