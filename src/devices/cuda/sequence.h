#pragma once

#include "devices/cuda/channel.h"

#include <condition_variable>
#include <thread>

namespace ingot::cuda {

/// Puts batches, host functions and waits for events in order. What has to wait does so here on the host: a
/// CUDA stream that is held up would deadlock any call that waits for the whole device, as freeing memory
/// does.
class Sequence : public std::enable_shared_from_this<Sequence> {
public:
  Sequence(Context& context, std::optional<CUstream> native) : channel(context, native) {}

  /// Clears the batch.
  void add(Batch& batch, Channel::Released& released);
  void addHostFunction(std::function<void()> function);
  void addGate(const std::shared_ptr<runtime::Timeline>& timeline, uint64_t value);

  /// Until all that was added has reached the channel.
  void wait();
  /// The same, but not past a gate that is closed, and not from a host function.
  void waitWhileMoving();

  Channel channel;

private:
  struct Gate {
    std::shared_ptr<runtime::Timeline> timeline;
    uint64_t value;
  };
  using Step = std::variant<Batch, std::function<void()>, Gate>;

  /// Starts the thread that takes the steps, unless it is running. Needs the lock.
  void resume();
  void drain();

  std::mutex mutex_;
  std::condition_variable progressed_;
  /// The first is being taken, or is a closed gate.
  std::deque<Step> held_;
  uint64_t taken_ = 0;
  /// Of the thread in drain(), which lasts only while there is something to do.
  std::thread::id drainer_;
};

} // namespace ingot::cuda
