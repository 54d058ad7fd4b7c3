#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>

namespace ingot::runtime {

/// The counter behind an Event. It lives on the host, so that it works between any two devices.
class Timeline {
public:
  uint64_t value() const { return value_.load(std::memory_order_acquire); }
  void signal(uint64_t value);

  void wait(uint64_t value);
  bool wait(uint64_t value, std::chrono::nanoseconds timeout);
  /// Calls `function` on the thread that brings the counter to `value`, or at once, with no lock held.
  void notify(uint64_t value, std::function<void()> function);

private:
  std::atomic<uint64_t> value_ = 0;
  std::mutex mutex_;
  std::condition_variable risen_;
  std::multimap<uint64_t, std::function<void()>> listeners_;
};

} // namespace ingot::runtime
