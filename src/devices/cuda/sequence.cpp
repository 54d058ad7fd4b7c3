#include "devices/cuda/sequence.h"

namespace ingot::cuda {

void Sequence::add(Batch& batch, Channel::Released& released) {
  const std::lock_guard lock(mutex_);
  if (held_.empty())
    channel.issue(batch, released);
  else
    held_.emplace_back(std::exchange(batch, {}));
}

void Sequence::addHostFunction(std::function<void()> function) {
  const std::lock_guard lock(mutex_);
  held_.emplace_back(std::move(function));
  resume();
}

void Sequence::addGate(const std::shared_ptr<runtime::Timeline>& timeline, uint64_t value) {
  {
    const std::lock_guard lock(mutex_);
    held_.emplace_back(Gate{timeline, value});
  }
  timeline->notify(value, [self = shared_from_this()] {
    const std::lock_guard lock(self->mutex_);
    self->resume();
  });
}

void Sequence::resume() {
  if (drainer_ != std::thread::id())
    return;
  std::thread thread([self = shared_from_this()] { self->drain(); });
  drainer_ = thread.get_id();
  thread.detach();
}

void Sequence::drain() {
  std::unique_lock lock(mutex_);
  while (!held_.empty()) {
    const auto* gate = std::get_if<Gate>(&held_.front());
    if (gate && gate->timeline->value() < gate->value)
      break;
    {
      Step step = std::move(held_.front());
      Channel::Released released;
      lock.unlock();
      if (auto* batch = std::get_if<Batch>(&step)) {
        channel.issue(*batch, released);
      } else if (const auto* function = std::get_if<std::function<void()>>(&step)) {
        channel.finish();
        (*function)();
      }
    }
    lock.lock();
    held_.pop_front();
    ++taken_;
    progressed_.notify_all();
  }
  drainer_ = {};
  progressed_.notify_all();
}

void Sequence::wait() {
  std::unique_lock lock(mutex_);
  if (drainer_ == std::this_thread::get_id())
    throw ArgumentError("Stream::wait: a host function cannot wait for its own stream");
  const uint64_t goal = taken_ + held_.size();
  progressed_.wait(lock, [&] { return taken_ >= goal; });
}

void Sequence::waitWhileMoving() {
  std::unique_lock lock(mutex_);
  const uint64_t goal = taken_ + held_.size();
  progressed_.wait(lock, [&] {
    return taken_ >= goal || drainer_ == std::thread::id() || drainer_ == std::this_thread::get_id();
  });
}

} // namespace ingot::cuda
