#include "devices/metal/batches.h"

#include <ingot/error.h>

#include <algorithm>

namespace ingot::metal {
namespace {

/// Fewer than the 64 command buffers at which a queue of the caller's would block.
constexpr uint64_t mostUnfinished = 32;

/// Whose batch this thread is completing.
thread_local const Batches* current = nullptr;

} // namespace

void Batches::add(Batch batch) {
  const std::scoped_lock lock(mutex_);
  held_.push_back(std::make_shared<Batch>(std::move(batch)));
  ++added_;
}

void Batches::commitReady() {
  std::unique_lock lock(mutex_);
  while (!held_.empty() && !isCommitting_ && !awaitsEvent_ && !awaitsHostFunction_) {
    const std::shared_ptr<Batch> batch = held_.front();
    std::erase_if(batch->conditions,
                  [](const Condition& condition) { return condition.timeline->value() >= condition.value; });
    if (!batch->conditions.empty()) {
      const Condition awaited = batch->conditions.back();
      awaitsEvent_ = true;
      changed_.notify_all();
      lock.unlock();
      return awaited.timeline->notify(awaited.value, [self = shared_from_this()] {
        std::unique_lock selfLock(self->mutex_);
        self->awaitsEvent_ = false;
        selfLock.unlock();
        self->commitReady();
      });
    }
    held_.pop_front();
    awaitsHostFunction_ = batch->holdsBackNext;
    isCommitting_ = true;
    lock.unlock();
    commit(batch);
    lock.lock();
    isCommitting_ = false;
  }
}

void Batches::commit(const std::shared_ptr<Batch>& batch) {
  const auto pool = scopedPool();
  const NS::SharedPtr<MTL::CommandBuffer> commands = std::exchange(batch->commands, {});
  commands->addCompletedHandler(MTL::HandlerFunction(
      [batch, self = shared_from_this()](MTL::CommandBuffer* done) { self->complete(*batch, *done); }));
  commands->commit();
}

void Batches::complete(Batch& batch, MTL::CommandBuffer& commands) {
  if (commands.status() == MTL::CommandBufferStatusError)
    error.record(std::make_exception_ptr(KernelError(describe(commands.error()))));
  std::unique_lock lock(mutex_);
  isInHostFunction_ = batch.holdsBackNext;
  changed_.notify_all();
  lock.unlock();

  // Releasing what the batch holds can run the user's code too.
  const Batches* outer = std::exchange(current, this);
  batch.kept.clear();
  if (const auto whenDone = std::exchange(batch.whenDone, {}))
    whenDone(commands);
  current = outer;

  lock.lock();
  ++finished_;
  isInHostFunction_ = false;
  awaitsHostFunction_ &= !batch.holdsBackNext;
  changed_.notify_all();
  lock.unlock();
  commitReady();
}

void Batches::wait() {
  if (current == this)
    throw ArgumentError("wait: a host function cannot wait for its own stream");
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&, last = added_] { return finished_ >= last; });
}

void Batches::waitForRoom() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] {
    return added_ - finished_ <= mostUnfinished || awaitsEvent_ || isInHostFunction_ || current;
  });
}

void Batches::finish() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] {
    return finished_ == added_ || (awaitsEvent_ && finished_ + held_.size() == added_) || current;
  });
}

} // namespace ingot::metal
