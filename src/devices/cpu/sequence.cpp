#include "devices/cpu/sequence.h"

#include "devices/cpu/background.h"

#include <ingot/error.h>

namespace ingot::cpu {
namespace {

/// Whoever adds a step beyond these first sees them through, which bounds the memory that they hold.
constexpr size_t mostPending = 256;

/// The sequence of which this thread is running or releasing a step.
thread_local const Sequence* current = nullptr;

/// Only ever called with the lock held, so it needs no read-modify-write.
void increment(std::atomic<uint64_t>& count) {
  count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

} // namespace

Sequence::Lock Sequence::enter() {
  Lock lock(mutex_);
  if (generation_ != processGeneration()) [[unlikely]] {
    generation_ = processGeneration();
    if (isRunning_) {
      error.record(
          std::make_exception_ptr(DeviceError("the process forked while this stream was running work")));
      increment(finished_);
    }
    isRunning_ = isInHostFunction_ = isScheduled_ = false;
    waiters_ = 0;
    std::construct_at(&changed_);
  }
  return lock;
}

bool Sequence::beginIfIdle() {
  const Lock lock = enter();
  if (finished_ != added_)
    return false;
  interrupted.lower();
  increment(added_);
  return isRunning_ = true;
}

void Sequence::endRunning() {
  const Lock lock(mutex_);
  complete();
  scheduleIfFlushed();
}

void Sequence::add(Step step) {
  Lock lock = enter();
  // A gate or a host function may be waiting for this very caller.
  if (steps_.size() >= mostPending && current != this)
    advance(lock, added_, [&] { return isGated_ || isInHostFunction_; });
  if (finished_ == added_)
    interrupted.lower();
  steps_.push_back(std::move(step));
  increment(added_);
}

void Sequence::flush() {
  const Lock lock = enter();
  flushed_ = added_;
  scheduleIfFlushed();
}

void Sequence::wait() {
  const uint64_t target = added_;
  if (finished_ >= target) [[likely]]
    return;
  if (current == this)
    throw ArgumentError("wait: a host function cannot wait for its own stream");
  Lock lock = enter();
  advance(lock, target, [] { return false; });
}

void Sequence::finish() {
  Lock lock = enter();
  flushed_ = added_;
  if (current != this)
    advance(lock, added_, [&] { return isGated_; });
}

template <typename Condition>
void Sequence::advance(Lock& lock, uint64_t target, const Condition& givesUp) {
  while (finished_ < target && !givesUp()) {
    if (canRun() && steps_.front().kind != Step::Kind::HostFunction) {
      runNext(lock);
      continue;
    }
    if (canRun()) {
      flushed_ = std::max(flushed_, target);
      scheduleIfFlushed();
    }
    ++waiters_;
    changed_.wait(lock);
    --waiters_;
  }
  scheduleIfFlushed();
}

void Sequence::runNext(Lock& lock) {
  Step step = std::move(steps_.front());
  steps_.pop_front();
  if (step.kind == Step::Kind::Gate)
    return closeGate(lock, step);

  const bool isDropped = step.kind == Step::Kind::Kernel && finished_ < dropped_;
  isRunning_ = true;
  isInHostFunction_ = step.kind == Step::Kind::HostFunction;
  if (isInHostFunction_ && waiters_)
    changed_.notify_all();
  lock.unlock();

  const Sequence* outer = std::exchange(current, this);
  if (!isDropped)
    guarded(step.run);
  // Releasing what the step holds can run the user's code, so it too happens outside the lock.
  step.run = nullptr;
  current = outer;

  lock.lock();
  complete();
}

void Sequence::closeGate(Lock& lock, const Step& gate) {
  isGated_ = true;
  changed_.notify_all();
  lock.unlock();
  gate.timeline->notify(gate.value, [self = shared_from_this()] {
    const Lock selfLock = self->enter();
    self->isGated_ = false;
    self->complete();
    self->scheduleIfFlushed();
  });
  lock.lock();
}

void Sequence::complete() {
  if ((*interrupted).load(std::memory_order_relaxed)) [[unlikely]] {
    interrupted.lower();
    dropped_ = added_;
    error.record(std::make_exception_ptr(Interrupted("the stream's kernels were interrupted")));
  }
  isRunning_ = isInHostFunction_ = false;
  increment(finished_);
  if (waiters_)
    changed_.notify_all();
}

void Sequence::scheduleIfFlushed() {
  if (isScheduled_ || finished_ >= flushed_ || !canRun())
    return;
  runInBackground([self = shared_from_this()] { self->drain(); });
  isScheduled_ = true;
}

void Sequence::drain() {
  Lock lock(mutex_);
  isScheduled_ = false;
  while (canRun())
    runNext(lock);
}

} // namespace ingot::cpu
