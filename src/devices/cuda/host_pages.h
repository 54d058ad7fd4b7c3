#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace ingot::cuda {

/// The bytes `[begin, end)` of an allocation.
struct Span {
  uint64_t begin = UINT64_MAX;
  uint64_t end = 0;

  bool isEmpty() const { return begin >= end; }
  uint64_t size() const { return end - begin; }
  void include(const Span& other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
  bool operator==(const Span&) const = default;
};

enum class Tracking { Off, IfPossible };

/// Zeroed host memory that can tell which of its pages the process has written, system calls included. That
/// takes Linux 6.7; without it, every page counts as written.
class HostPages {
public:
  HostPages(uint64_t size, Tracking tracking);
  HostPages(const HostPages&) = delete;
  HostPages& operator=(const HostPages&) = delete;
  ~HostPages();

  std::byte* data() const { return data_; }
  bool isTracked() const { return isTracked_; }

  /// Spans that cover what was written, since it was last asked about, in the pages that `span` touches.
  std::vector<Span> takeWritten(const Span& span);

private:
  uint64_t size_;
  uint64_t mappedSize_;
  void* mapping_;
  std::byte* data_;
  bool isTracked_;
};

} // namespace ingot::cuda
