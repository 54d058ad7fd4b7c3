#include "denoise/tiling.h"

#include "core/arithmetic.h"

#include <algorithm>

namespace ingot::denoise {
namespace {

constexpr int64_t alignment = Network::alignment;
/// With less kept, nearly all of a tile's work would be overlap.
constexpr int64_t leastKept = 64;
/// Keeps feature maps of up to 256 channels within the convolutions' limit.
constexpr int64_t mostPixels = 1 << 24;

/// Covers `size` pixels with spans of at most `length`.
std::vector<Span> cut(int64_t size, int64_t length, int64_t reach) {
  std::vector<Span> spans;
  for (int64_t kept = 0; kept < size; kept = spans.back().keptEnd) {
    const int64_t begin = std::max<int64_t>(kept - reach, 0);
    const int64_t end = std::min(begin + length, size);
    spans.push_back({begin, end, kept, end == size ? size : end - reach});
  }
  return spans;
}

/// For each number of spans, the shortest that cover `size`; the longest first.
std::vector<int64_t> lengthsFor(int64_t size, int64_t reach) {
  std::vector<int64_t> lengths{roundUp(size, alignment)};
  for (int64_t count = 2;; ++count) {
    const int64_t length = roundUp(divideRoundingUp(size + 2 * reach * (count - 1), count), alignment);
    if (length < 2 * reach + leastKept)
      return lengths;
    if (length < lengths.back())
      lengths.push_back(length);
  }
}

int64_t workOf(const std::vector<Span>& spans) {
  int64_t pixels = 0;
  for (const Span& span : spans)
    pixels += span.end - span.begin;
  return pixels;
}

/// The first tile is the largest, but a smaller one's maps may happen to pack less well.
uint64_t heapSizeOf(const Network& network, const Tiling& tiling) {
  uint64_t size = arrangeTile(network, tiling.rows.front(), tiling.columns.front()).placement.size;
  if (tiling.count() > 1)
    for (const auto& [row, column] : {std::pair(tiling.rows.front(), tiling.columns.back()),
                                      std::pair(tiling.rows.back(), tiling.columns.front()),
                                      std::pair(tiling.rows.back(), tiling.columns.back())})
      size = std::max(size, arrangeTile(network, row, column).placement.size);
  return size;
}

} // namespace

Network::Memory arrangeTile(const Network& network, const Span& row, const Span& column) {
  return network.arrange(roundUp(row.end - row.begin, alignment),
                         roundUp(column.end - column.begin, alignment));
}

Tiling chooseTiling(const Network& network, int64_t height, int64_t width, uint64_t budget) {
  const std::vector<int64_t> widths = lengthsFor(width, network.reach);
  const auto workFor = [](const Tiling& tiling) { return workOf(tiling.rows) * workOf(tiling.columns); };
  std::optional<Tiling> best;
  Tiling tiling;
  // Lower tiles can only be wider, so the search need not start again.
  auto tileWidth = widths.end() - 1;
  for (const int64_t tileHeight : lengthsFor(height, network.reach)) {
    const auto fits = [&](int64_t length) {
      tiling = {cut(height, tileHeight, network.reach), cut(width, length, network.reach)};
      tiling.heapSize = heapSizeOf(network, tiling);
      return tiling.heapSize <= budget && tileHeight * length <= mostPixels;
    };
    if (!best && fits(widths.front()) && tiling.count() == 1)
      return tiling;
    while (fits(*tileWidth)) {
      if (!best || workFor(tiling) < workFor(*best))
        best = tiling;
      if (tileWidth == widths.begin())
        return *best;
      --tileWidth;
    }
  }
  return best.value_or(tiling);
}

} // namespace ingot::denoise
