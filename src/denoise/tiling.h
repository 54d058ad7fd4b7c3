#pragma once

#include "denoise/network.h"

namespace ingot::denoise {

/// A tile's part of one axis of the frame.
struct Span {
  /// What the network sees.
  int64_t begin, end;
  /// The part of that which it is right for, and which is kept.
  int64_t keptBegin, keptEnd;
};

struct Tiling {
  std::vector<Span> rows;
  std::vector<Span> columns;
  /// Enough for every tile.
  uint64_t heapSize = 0;

  size_t count() const { return rows.size() * columns.size(); }
};

/// The tiling with the least work whose heap is at most `budget` bytes, or else that with the smallest heap.
Tiling chooseTiling(const Network& network, int64_t height, int64_t width, uint64_t budget);

Network::Memory arrangeTile(const Network& network, const Span& row, const Span& column);

} // namespace ingot::denoise
