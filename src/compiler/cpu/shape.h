// What is known at compile time of how a value differs between the lanes of a SIMD-group.
//
// Lanes that agree in the bits `classBits` of their number form a class, whose first lane is its leader.
// Within a class, values differ by constants. So one scalar for each class stands for the whole vector:
//
//     value                                classes   offsets
//     a kernel argument                    1         0, 0, 0, ...
//     thread index * 4                     1         0, 4, 8, ...
//     (lane / 16) * stride + lane % 16     2         0, 1, ... 15, 0, 1, ... 15
//     a load from a different place each   32        (varying)
//
// All arithmetic on offsets wraps at the value's own width.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>

namespace ingot::cpu {

class Shape {
public:
  using LaneFunction = llvm::function_ref<uint64_t(unsigned lane)>;

  /// Beyond this, scalars cost more than the vector that they stand for.
  static constexpr unsigned maxClasses = 8;

  static Shape uniform(unsigned width, unsigned bits, unsigned alignment = 0);
  static Shape varying(unsigned width, unsigned bits);
  static Shape constant(unsigned width, unsigned bits, LaneFunction value);
  /// Each lane's value is congruent to its offset modulo 2^alignment.
  static Shape pattern(unsigned width, unsigned bits, unsigned classBits, unsigned alignment,
                       LaneFunction offset);
  /// The most precise shape that describes both.
  static Shape join(const Shape& first, const Shape& second);

  /// The bits of a lane's number on which `value` depends.
  static unsigned dependence(unsigned width, LaneFunction value);

  unsigned width() const { return width_; }
  unsigned bits() const { return bits_; }
  unsigned classBits() const { return classBits_; }
  unsigned alignment() const { return alignment_; }
  int64_t offset(unsigned lane) const { return offsets_.empty() ? 0 : offsets_[lane]; }

  bool isVarying() const { return classBits_ == width_ - 1; }
  /// The same in every lane, whatever happens at run time.
  bool isUniform() const { return !isGuarded_ && distinctBits() == 0; }
  /// Each lane's value is its offset.
  bool isConstant() const { return !isGuarded_ && alignment_ >= bits_; }
  /// It holds only if a scalar test at run time says so.
  bool isGuarded() const { return isGuarded_; }
  Shape guarded(bool isGuarded = true) const;

  /// The class bits at which the value is the same throughout each class.
  unsigned distinctBits() const { return classBits_ | offsetBits_; }
  /// The trailing zero bits of every lane's value.
  unsigned trailingZeros() const;

  unsigned leaderOf(unsigned lane) const { return lane & classBits_; }
  llvm::SmallVector<unsigned, maxClasses> leaders() const;
  /// The position of a lane's leader among leaders().
  unsigned classOf(unsigned lane) const;
  /// A lane's value less its leader's.
  int64_t relative(unsigned lane) const;

  struct Spread {
    int64_t lowest = 0;
    int64_t highest = 0;

    uint64_t span() const { return static_cast<uint64_t>(highest) - static_cast<uint64_t>(lowest); }
  };
  /// The extremes of relative() within one class, and within any.
  Spread spread(unsigned leader) const;
  Spread spread() const;

  bool operator==(const Shape&) const = default;

private:
  uint8_t width_ = 0;
  uint8_t bits_ = 0;
  uint8_t classBits_ = 0;
  uint8_t offsetBits_ = 0;
  uint8_t alignment_ = 0;
  bool isGuarded_ = false;
  /// Empty if all are zero.
  llvm::SmallVector<int64_t, 0> offsets_;
};

} // namespace ingot::cpu
