#include "tensor/loop_nest.h"

#include "core/arithmetic.h"

#include <algorithm>

namespace ingot::tensor {
namespace {

using Loop = LoopNest::Loop;

/// The shortest loop that is worth a SIMD-group's lanes.
constexpr int64_t shortestRun = 16;
constexpr int64_t widestPixel = 4;
/// Leaves room for the threads beyond the end of a loop.
constexpr int64_t largestInt = INT32_MAX - (1 << 20);

int64_t countOf(const std::vector<Loop>& loops) {
  int64_t count = 1;
  for (const Loop& loop : loops)
    count *= loop.size;
  return count;
}

/// How far a step moves the loads.
int64_t loadDistance(const Loop& loop) {
  int64_t distance = 0;
  for (size_t view = 1; view < loop.strides.size(); ++view)
    distance = std::max(distance, std::abs(loop.strides[view]));
  return distance ? distance : INT64_MAX;
}

void merge(std::vector<Loop>& loops) {
  for (size_t index = loops.size(); index-- > 1;) {
    Loop& fast = loops[index - 1];
    const auto continues = [&](int64_t stride, int64_t slow) { return stride * fast.size == slow; };
    if (std::ranges::equal(fast.strides, loops[index].strides, continues)) {
      fast.size *= loops[index].size;
      loops.erase(loops.begin() + index);
    }
  }
}

} // namespace

LoopNest::LoopNest(const Fusion& fusion, const View& destination)
    : views{destination.with(destination.layout.expand(fusion.domain))} {
  for (const Term* term : termsOf({fusion.term}))
    if (const auto* view = term->as<View>();
        view && std::find(views.begin() + 1, views.end(), *view) == views.end())
      views.push_back(*view);

  for (size_t axis = fusion.domain.size(); axis-- > 0;) {
    Loop loop{fusion.domain[axis]};
    for (const View& view : views)
      loop.strides.push_back(view.layout.strides[axis]);
    if (loop.size != 1)
      (fusion.reduced[axis] ? inner : outer).push_back(std::move(loop));
  }
  // A reduction reads much more than it writes.
  std::ranges::sort(outer, {}, [&](const Loop& loop) {
    return inner.empty() ? std::abs(loop.strides[0]) : loadDistance(loop);
  });
  std::ranges::sort(inner, {}, loadDistance);
  merge(outer);
  merge(inner);
  if (outer.empty())
    outer.push_back({1, Shape(views.size())});

  needsLongIndices = std::max(countOf(outer), countOf(inner)) > largestInt;
  for (const View& view : views) {
    const auto [lowest, end] = view.layout.reach();
    needsLongIndices |= end - lowest > largestInt;
  }
  chooseSchedule();
}

void LoopNest::chooseSchedule() {
  const int64_t width = outer[0].size;
  const bool isNarrow = width < shortestRun;
  if (!inner.empty() && inner[0].size >= shortestRun && outerCount() <= largestInt &&
      (isNarrow || loadDistance(inner[0]) < loadDistance(outer[0]))) {
    schedule = Schedule::Rows;
  } else if (inner.empty() && width <= widestPixel && outer.size() > 1 && outer[1].size >= shortestRun &&
             !needsLongIndices) {
    schedule = Schedule::Pixels;
  } else if ((isNarrow && outer.size() > 1) || std::max(width, outerCount() / width) > largestInt) {
    schedule = Schedule::Flat;
  } else if (inner.empty()) {
    for (size_t view = 1; view < views.size(); ++view) {
      const auto along = std::find_if(outer.begin() + 1, outer.end(), [&](const Loop& loop) {
        return loop.strides[view] == 1 && loop.size >= shortestRun;
      });
      if (along != outer.end() && std::abs(outer[0].strides[view]) > 1) {
        std::rotate(outer.begin() + 1, along, along + 1);
        schedule = Schedule::Tiles;
        return;
      }
    }
  }
}

int64_t LoopNest::outerCount() const {
  return countOf(outer);
}

bool LoopNest::isTransposed(size_t view) const {
  return schedule == Schedule::Tiles && view > 0 && outer[1].strides[view] == 1 &&
         std::abs(outer[0].strides[view]) > 1;
}

int64_t LoopNest::usefulParts(const DeviceInfo& device) const {
  constexpr int64_t fewestSteps = 64;
  constexpr int64_t mostSteps = 4096;
  if (inner.empty())
    return 1;
  const bool hasRows = schedule == Schedule::Rows;
  const int64_t simdgroups = hasRows ? outerCount() : divideRoundingUp(outerCount(), simdWidth);
  const int64_t steps = countOf(inner) / (hasRows ? simdWidth : 1);
  const int64_t wanted = device.computeUnits * (device.kind == DeviceInfo::Kind::Cpu ? 8 : 32);
  const int64_t parts = std::max(std::min(wanted / simdgroups, steps / fewestSteps), steps / mostSteps);
  return parts < 4 ? 1 : std::min(parts, std::ranges::max(inner, {}, &Loop::size).size);
}

} // namespace ingot::tensor
