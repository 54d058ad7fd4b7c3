#pragma once

#include <ingot/export.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace ingot {

using Shape = std::vector<int64_t>;

inline constexpr size_t maxRank = 16;

enum class MemoryFormat {
  /// The last axis varies fastest.
  Contiguous,
  /// The shape is [batch, channels, ...], and the channels vary fastest.
  ChannelsLast,
};

/// Where the elements of a tensor lie. Strides and the offset count elements, and strides may be zero or
/// negative. A negative axis or index counts from the end.
struct INGOT_API Layout {
  Shape shape;
  Shape strides;
  int64_t offset = 0;

  static Layout dense(Shape shape, MemoryFormat format = MemoryFormat::Contiguous);

  int64_t count() const;
  bool isDense(MemoryFormat format = MemoryFormat::Contiguous) const;
  /// The lowest offset of any element, and one past the highest. They are equal if there is no element.
  std::pair<int64_t, int64_t> reach() const;

  /// As Python's `[start:stop:step]`, with its clamping.
  Layout slice(int64_t axis, std::optional<int64_t> start, std::optional<int64_t> stop,
               int64_t step = 1) const;
  /// Removes the axis.
  Layout select(int64_t axis, int64_t index) const;
  Layout permute(const Shape& axes) const;
  Layout transpose(int64_t first, int64_t second) const;
  /// Broadcasts. A size of -1 keeps an axis as it is.
  Layout expand(Shape target) const;
  /// The same elements in the same order, if strides can express that. One size may be -1.
  std::optional<Layout> reshape(Shape target) const;

  bool operator==(const Layout& other) const {
    return shape == other.shape && strides == other.strides && offset == other.offset;
  }
};

} // namespace ingot
