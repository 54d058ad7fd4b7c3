#pragma once

#include "devices/cpu/interruption.h"
#include "devices/cpu/process.h"
#include "runtime/first_error.h"
#include "runtime/timeline.h"

#include <deque>
#include <memory>

namespace ingot::cpu {

/// Runs steps in order, and has no thread of its own. A thread that waits runs them itself, so waiting costs
/// no hand-over; after a flush, a background thread does.
class Sequence : public std::enable_shared_from_this<Sequence> {
public:
  struct Step {
    /// A Kernel is dropped after an interruption. A HostFunction runs only in the background, where it cannot
    /// meet the locks of a caller. A Gate holds back what follows until `timeline` has reached `value`.
    enum class Kind { Kernel, Plain, HostFunction, Gate };

    Kind kind;
    std::function<void()> run;
    std::shared_ptr<runtime::Timeline> timeline;
    uint64_t value = 0;
  };

  /// Calls `work` here and now if nothing is before it; otherwise returns false.
  template <typename Work>
  bool runIfIdle(const Work& work) {
    if (!beginIfIdle())
      return false;
    guarded(work);
    endRunning();
    return true;
  }
  void add(Step step);

  bool isIdle() const { return finished_ == added_; }
  void flush();
  void wait();
  /// As runtime::Queue::finish.
  void finish();

  InterruptFlag interrupted;
  runtime::FirstError error;

private:
  using Lock = std::unique_lock<std::mutex>;

  template <typename Work>
  void guarded(const Work& work) {
    try {
      work();
    } catch (...) {
      error.record(std::current_exception());
    }
  }

  Lock enter();
  bool beginIfIdle();
  void endRunning();
  /// Returns when `target` steps have finished, or when `givesUp` holds.
  template <typename Condition>
  void advance(Lock& lock, uint64_t target, const Condition& givesUp);
  bool canRun() const { return !isRunning_ && !isGated_ && !steps_.empty(); }
  void runNext(Lock& lock);
  void closeGate(Lock& lock, const Step& gate);
  void complete();
  void scheduleIfFlushed();
  void drain();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Step> steps_;

  // Counts of steps, from the first.
  std::atomic<uint64_t> added_ = 0;
  std::atomic<uint64_t> finished_ = 0;
  uint64_t flushed_ = 0;
  uint64_t dropped_ = 0;

  bool isRunning_ = false;
  bool isInHostFunction_ = false;
  bool isGated_ = false;
  bool isScheduled_ = false;
  unsigned waiters_ = 0;
  unsigned generation_ = processGeneration();
};

} // namespace ingot::cpu
