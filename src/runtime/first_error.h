#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <utility>

namespace ingot::runtime {

/// Holds an error of asynchronous work until it is raised. Later ones are likely to be its consequences.
class FirstError {
public:
  void record(std::exception_ptr error) {
    const std::lock_guard lock(mutex_);
    if (!error_)
      error_ = std::move(error);
    isSet_ = true;
  }

  void raise() {
    if (!isSet_) [[likely]]
      return;
    std::unique_lock lock(mutex_);
    isSet_ = false;
    if (const std::exception_ptr error = std::exchange(error_, nullptr))
      std::rethrow_exception(error);
  }

private:
  std::atomic<bool> isSet_ = false;
  std::mutex mutex_;
  std::exception_ptr error_;
};

} // namespace ingot::runtime
