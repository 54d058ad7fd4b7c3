// Memory for intermediate tensors: where each lies in a heap, and where the heap comes from.
#pragma once

#include <ingot/stream.h>

#include <mutex>
#include <span>

namespace ingot::tensor {

/// Memory that is in use from one step to another, both included.
struct Lifetime {
  uint64_t size = 0;
  size_t first = SIZE_MAX;
  size_t last = 0;

  void use(size_t step) {
    first = std::min(first, step);
    last = std::max(last, step);
  }
};

struct Placement {
  std::vector<uint64_t> offsets;
  uint64_t size = 0;
};

/// Lets memory overlap unless it is in use at the same step.
Placement placeByLifetime(std::span<const Lifetime> lifetimes);

/// Lends a heap to each run. Runs that are queued on one stream share theirs, and between runs it is back in
/// the device's pool.
class Scratch {
public:
  /// `queue` puts work that uses the heap on the stream.
  void lend(const Stream& stream, uint64_t size, const std::function<void(const Buffer&)>& queue) const;

private:
  struct Loan {
    std::weak_ptr<runtime::StreamState> stream;
    std::weak_ptr<runtime::Memory> memory;
  };

  mutable std::mutex mutex_;
  /// Absent while a thread is queueing work on it.
  mutable Loan last_;
};

} // namespace ingot::tensor
