#include "compiler/cpu/shape.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <bit>

namespace ingot::cpu {

Shape Shape::uniform(unsigned width, unsigned bits, unsigned alignment) {
  Shape shape;
  shape.width_ = width;
  shape.bits_ = bits;
  shape.alignment_ = std::min(alignment, bits);
  return shape;
}

Shape Shape::varying(unsigned width, unsigned bits) {
  Shape shape = uniform(width, bits);
  shape.classBits_ = width - 1;
  return shape;
}

Shape Shape::constant(unsigned width, unsigned bits, LaneFunction value) {
  return pattern(width, bits, 0, bits, value);
}

Shape Shape::pattern(unsigned width, unsigned bits, unsigned classBits, unsigned alignment,
                     LaneFunction offset) {
  Shape shape = uniform(width, bits, alignment);
  shape.classBits_ = alignment >= bits ? 0 : classBits;
  if (1U << std::popcount(shape.classBits_) > maxClasses)
    return varying(width, bits);
  for (unsigned lane = 0; lane < width; ++lane)
    shape.offsets_.push_back(llvm::SignExtend64(offset(lane), bits));
  shape.offsetBits_ = dependence(width, [&](unsigned lane) { return shape.offsets_[lane]; });
  if (llvm::all_of(shape.offsets_, [](int64_t value) { return value == 0; }))
    shape.offsets_.clear();
  return shape;
}

Shape Shape::join(const Shape& first, const Shape& second) {
  const auto difference = [&](unsigned lane) -> uint64_t {
    return llvm::SignExtend64(static_cast<uint64_t>(first.offset(lane)) - second.offset(lane), first.bits_);
  };
  unsigned alignment = std::min(first.alignment_, second.alignment_);
  for (unsigned lane = 0; lane < first.width_; ++lane)
    alignment = std::min<unsigned>(alignment, std::countr_zero(difference(lane)));
  const unsigned classBits = first.classBits_ | second.classBits_ | dependence(first.width_, difference);
  return pattern(first.width_, first.bits_, classBits, alignment,
                 [&](unsigned lane) { return first.offset(lane); })
      .guarded(first.isGuarded_ || second.isGuarded_);
}

unsigned Shape::dependence(unsigned width, LaneFunction value) {
  unsigned result = 0;
  for (unsigned bit = 1; bit < width; bit *= 2) {
    for (unsigned lane = bit; lane < width && !(result & bit); lane = (lane + 1) | bit)
      result |= value(lane) != value(lane ^ bit) ? bit : 0;
  }
  return result;
}

Shape Shape::guarded(bool isGuarded) const {
  Shape shape = *this;
  shape.isGuarded_ = isGuarded && !isVarying();
  return shape;
}

unsigned Shape::trailingZeros() const {
  unsigned zeros = alignment_;
  for (const int64_t value : offsets_)
    zeros = std::min<unsigned>(zeros, std::countr_zero(static_cast<uint64_t>(value)));
  return zeros;
}

llvm::SmallVector<unsigned, Shape::maxClasses> Shape::leaders() const {
  llvm::SmallVector<unsigned, maxClasses> result{0};
  while (result.back() != classBits_)
    result.push_back((result.back() - classBits_) & classBits_);
  return result;
}

unsigned Shape::classOf(unsigned lane) const {
  unsigned index = 0;
  for (unsigned bit = width_ / 2; bit; bit /= 2) {
    if (classBits_ & bit)
      index = index * 2 + ((lane & bit) != 0);
  }
  return index;
}

int64_t Shape::relative(unsigned lane) const {
  return llvm::SignExtend64(static_cast<uint64_t>(offset(lane)) - offset(leaderOf(lane)), bits_);
}

Shape::Spread Shape::spread(unsigned leader) const {
  Spread result;
  for (unsigned lane = 0; lane < offsets_.size(); ++lane) {
    if (leaderOf(lane) == leader)
      result = {std::min(result.lowest, relative(lane)), std::max(result.highest, relative(lane))};
  }
  return result;
}

Shape::Spread Shape::spread() const {
  Spread result;
  for (unsigned lane = 0; lane < offsets_.size(); ++lane)
    result = {std::min(result.lowest, relative(lane)), std::max(result.highest, relative(lane))};
  return result;
}

} // namespace ingot::cpu
