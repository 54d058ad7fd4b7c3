// Orders and merges the axes of a fusion, and chooses how threads cover them.
#pragma once

#include "tensor/fusion.h"

namespace ingot::tensor {

struct LoopNest {
  struct Loop {
    int64_t size;
    /// One for each of `views`.
    Shape strides;
  };

  enum class Schedule {
    /// x runs along the first outer loop, and y over the rest.
    Lines,
    /// Each thread takes all of a first outer loop that is as short as a pixel, and x runs along the second.
    Pixels,
    /// One index runs over all outer loops, since the first is too short for a SIMD-group, or one too long.
    Flat,
    /// Squares of the first two outer loops, through which transposed operands pass in threadgroup memory.
    Tiles,
    /// A SIMD-group for each row, with its lanes along the first inner loop.
    Rows,
  };

  /// The destination, then each distinct load.
  std::vector<View> views;
  /// Those that are not reduced and those that are, each with the fastest first. `outer` is never empty.
  std::vector<Loop> outer;
  std::vector<Loop> inner;
  Schedule schedule = Schedule::Lines;
  bool needsLongIndices = false;

  /// The destination's shape is the fusion's extent.
  LoopNest(const Fusion& fusion, const View& destination);

  int64_t outerCount() const;
  /// Whether a load runs along the second outer loop, while the destination runs along the first.
  bool isTransposed(size_t view) const;
  /// Into how many parts to cut each row, so as to fill the device and keep sums accurate.
  int64_t usefulParts(const DeviceInfo& device) const;

private:
  void chooseSchedule();
};

} // namespace ingot::tensor
