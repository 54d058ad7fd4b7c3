#pragma once

#include "runtime/access.h"
#include "runtime/first_error.h"
#include "runtime/refuse.h"
#include "runtime/trace.h"

namespace ingot::runtime {

/// What a Stream refers to.
struct StreamState {
  /// What commands leave behind. They may outlive the stream.
  struct Results {
    FirstError hostFunctionError;
    std::mutex mutex;
    std::vector<LaunchTiming> timings;
  };

  StreamState(Device& device, std::unique_ptr<Queue> queue)
      : device(device), queue(std::move(queue)),
        track(trace::isOn() ? trace::addTrack(device.info.name + " stream") : 0) {}

  ~StreamState() {
    try {
      queue->finish();
      check();
    } catch (const std::exception& error) {
      fmt::print(stderr, "ingot: a stream was released with an error that no wait raised: {}\n",
                 error.what());
    } catch (...) {
      fmt::print(stderr, "ingot: a stream was released with an error that no wait raised\n");
    }
  }

  void check() const {
    queue->check();
    results->hostFunctionError.raise();
  }

  /// Calls `command`, which puts one command on the queue, and times that if anyone is interested.
  template <typename Command>
  void submit(trace::Category category, std::string_view name, const Command& command) {
    const bool keepsTiming = category == trace::Category::Launch && isTiming.load(std::memory_order_relaxed);
    if (!keepsTiming && !track) [[likely]]
      return command();
    const std::lock_guard lock(timingMutex);
    queue->beginTiming();
    command();
    queue->endTiming([=, track = track, results = results, name = std::string(name)](Interval interval) {
      if (track)
        trace::record(track, category, name, interval);
      if (keepsTiming) {
        const std::lock_guard resultsLock(results->mutex);
        results->timings.push_back({name, interval.duration});
      }
    });
  }

  Region regionOf(const char* operation, const Buffer& buffer) const {
    const Memory& memory = require(Access::of(buffer), "Buffer");
    if (&memory.device != &device)
      refuse("{}: the stream is on {}, but the buffer is on {}", operation, device.info.name,
             memory.device.info.name);
    return {Access::of(buffer), buffer.nativeOffset(), buffer.size()};
  }

  Device& device;
  const std::unique_ptr<Queue> queue;
  /// In the trace; 0 if there is none.
  const uint32_t track;
  const std::shared_ptr<Results> results = std::make_shared<Results>();
  std::atomic<bool> isTiming = false;
  /// Keeps other threads' commands out from between beginTiming and endTiming.
  std::mutex timingMutex;
};

} // namespace ingot::runtime
