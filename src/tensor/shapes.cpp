#include "tensor/shapes.h"

#include "runtime/refuse.h"

#include <algorithm>
#include <numeric>

namespace ingot::tensor {

using runtime::refuse;

std::string describe(const Shape& shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

int64_t countOf(const Shape& shape) {
  constexpr int64_t maxCount = int64_t{1} << 56;
  if (shape.size() > maxRank)
    refuse("a tensor may have at most {} axes, but this one has {}", maxRank, shape.size());
  int64_t product = 1;
  bool isEmpty = false;
  for (const int64_t size : shape) {
    if (size < 0)
      refuse("the shape {} has a negative size", describe(shape));
    isEmpty |= size == 0;
    if (__builtin_mul_overflow(product, std::max<int64_t>(size, 1), &product) || product > maxCount)
      refuse("a tensor may have at most {} elements, but the shape is {}", maxCount, describe(shape));
  }
  return isEmpty ? 0 : product;
}

size_t resolveAxis(std::string_view operation, int64_t axis, size_t rank) {
  if (axis < -int64_t(rank) || axis >= int64_t(rank))
    refuse("{}: there is no axis {} in a tensor of rank {}", operation, axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Shape resolveShape(const Shape& source, Shape target) {
  const int64_t count = countOf(source);
  const std::string wanted = describe(target);
  if (std::ranges::count(target, -1) == 1) {
    int64_t& free = *std::ranges::find(target, -1);
    free = 1;
    const int64_t known = countOf(target);
    if (known == 0)
      refuse("reshape: the -1 in {} could be any size", wanted);
    free = count / known;
  }
  if (countOf(target) != count)
    refuse("reshape: {} has {} elements, which do not fit {}", describe(source), count, wanted);
  return target;
}

Shape broadcast(std::string_view operation, const Shape& first, const Shape& second) {
  const bool isFirstLonger = first.size() >= second.size();
  Shape result = isFirstLonger ? first : second;
  const Shape& shorter = isFirstLonger ? second : first;
  auto size = result.end() - shorter.size();
  for (const int64_t other : shorter) {
    if (*size == 1)
      *size = other;
    else if (other != 1 && other != *size)
      refuse("{}: the shapes {} and {} do not broadcast", operation, describe(first), describe(second));
    ++size;
  }
  return result;
}

bool mayRepeatElements(const Layout& layout) {
  if (layout.count() == 0)
    return false;
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t axis = 0; axis < layout.shape.size(); ++axis)
    if (layout.shape[axis] > 1)
      axes.emplace_back(std::abs(layout.strides[axis]), layout.shape[axis]);
  std::ranges::sort(axes);
  int64_t covered = 0;
  for (const auto& [stride, size] : axes) {
    if (stride <= covered)
      return true;
    covered += stride * (size - 1);
  }
  return false;
}

} // namespace ingot::tensor
