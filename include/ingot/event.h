#pragma once

#include <ingot/export.h>
#include <ingot/fwd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

namespace ingot {

/// A counter that only rises, from 0, as Metal's shared event. The host and the streams of any device may
/// signal it and wait for it.
class INGOT_API Event {
public:
  Event();

  uint64_t value() const;
  void signal(uint64_t value = 1) const;

  /// Blocks until the counter has reached `value`.
  void wait(uint64_t value = 1) const;
  /// False if the time ran out first.
  bool wait(uint64_t value, std::chrono::nanoseconds timeout) const;
  /// Calls `function`, which must not throw, on the thread that brings the counter to `value`; or at once.
  void notify(uint64_t value, std::function<void()> function) const;

private:
  friend runtime::Access;

  std::shared_ptr<runtime::Timeline> timeline_;
};

/// Stops host functions that have not started.
class CancellationToken {
public:
  void cancel() const { *cancelled_ = true; }
  bool isCancelled() const { return *cancelled_; }

private:
  std::shared_ptr<std::atomic<bool>> cancelled_ = std::make_shared<std::atomic<bool>>(false);
};

} // namespace ingot
