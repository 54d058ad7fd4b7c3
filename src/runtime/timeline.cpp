#include "runtime/timeline.h"

#include <vector>

namespace ingot::runtime {

void Timeline::signal(uint64_t value) {
  std::vector<std::function<void()>> due;
  {
    const std::lock_guard lock(mutex_);
    if (value <= value_)
      return;
    value_ = value;
    while (!listeners_.empty() && listeners_.begin()->first <= value)
      due.push_back(std::move(listeners_.extract(listeners_.begin()).mapped()));
    risen_.notify_all();
  }
  for (const auto& function : due)
    function();
}

void Timeline::wait(uint64_t value) {
  std::unique_lock lock(mutex_);
  risen_.wait(lock, [&] { return value_ >= value; });
}

bool Timeline::wait(uint64_t value, std::chrono::nanoseconds timeout) {
  // The deadline of a timeout that stands for "never" would overflow.
  constexpr std::chrono::nanoseconds longest = std::chrono::years(100);
  std::unique_lock lock(mutex_);
  return risen_.wait_for(lock, std::min(timeout, longest), [&] { return value_ >= value; });
}

void Timeline::notify(uint64_t value, std::function<void()> function) {
  {
    const std::lock_guard lock(mutex_);
    if (value_ < value) {
      listeners_.emplace(value, std::move(function));
      return;
    }
  }
  function();
}

} // namespace ingot::runtime
