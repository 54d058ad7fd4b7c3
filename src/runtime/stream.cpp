#include "runtime/access.h"
#include "runtime/binder.h"
#include "runtime/first_error.h"
#include "runtime/geometry.h"
#include "runtime/refuse.h"
#include "runtime/trace.h"

namespace ingot {
namespace runtime {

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

} // namespace runtime

using runtime::Access;
using runtime::refuse;
using runtime::require;
using runtime::StreamState;
using runtime::trace::Category;

Stream::Stream(const Device& device)
    : state_(std::make_shared<StreamState>(Access::of(device), Access::of(device).makeQueue())) {}

Stream Stream::wrapNative(const Device& device, void* handle) {
  Stream stream;
  stream.state_ = std::make_shared<StreamState>(Access::of(device), Access::of(device).wrapQueue(handle));
  return stream;
}

Device Stream::device() const {
  return Access::handle(require(state_, "Stream").device);
}

void* Stream::nativeHandle() const {
  flush();
  return state_->queue->nativeHandle();
}

void Stream::dispatch(const Kernel& kernel, const Grid& grid, const Argument* arguments, size_t count) const {
  StreamState& state = require(state_, "Stream");
  const runtime::Pipeline& pipeline = require(Access::of(kernel), "Kernel");
  if (&pipeline.device != &state.device)
    refuse("kernel '{}' is on {}, but the stream is on {}", pipeline.info.name, pipeline.device.info.name,
           state.device.info.name);
  if (grid.size.x == 0 || grid.size.y == 0 || grid.size.z == 0)
    return;

  runtime::Launch launch{.pipeline = &Access::of(kernel)};
  runtime::setGeometry(launch, pipeline.info, grid);
  const runtime::Binder binder(pipeline, {arguments, count}, launch);
  state.submit(Category::Launch, pipeline.info.name, [&] { state.queue->launch(launch); });
}

void Stream::copy(const Buffer& destination, const Buffer& source) const {
  StreamState& state = require(state_, "Stream");
  const runtime::Region to = state.regionOf("copy", destination);
  const runtime::Region from = state.regionOf("copy", source);
  if (to.size != from.size)
    refuse("copy: the source has {} bytes, but the destination has {}", from.size, to.size);
  if (to.size == 0)
    return;
  const auto [low, high] = std::minmax({destination.address(), source.address()});
  if (high - low < to.size)
    refuse("copy: the source and the destination overlap by {} bytes", to.size - (high - low));
  state.submit(Category::Transfer, "copy", [&] { state.queue->copy(to, from); });
}

void Stream::fill(const Buffer& destination, uint8_t value) const {
  StreamState& state = require(state_, "Stream");
  const runtime::Region region = state.regionOf("fill", destination);
  if (region.size)
    state.submit(Category::Transfer, "fill", [&] { state.queue->fill(region, value); });
}

void Stream::enqueue(std::function<void()> function) const {
  const StreamState& state = require(state_, "Stream");
  state.queue->call([function = std::move(function), results = state.results] {
    try {
      function();
    } catch (...) {
      results->hostFunctionError.record(std::current_exception());
    }
  });
  state.queue->flush();
}

void Stream::enqueue(std::function<void()> function, const CancellationToken& token) const {
  enqueue([function = std::move(function), token] {
    if (!token.isCancelled())
      function();
  });
}

void Stream::signal(const Event& event, uint64_t value) const {
  enqueue([event, value] { event.signal(value); });
}

void Stream::waitFor(const Event& event, uint64_t value) const {
  const StreamState& state = require(state_, "Stream");
  if (event.value() < value)
    state.queue->waitFor(Access::of(event), value);
}

void Stream::flush() const {
  require(state_, "Stream").queue->flush();
}

void Stream::wait() const {
  require(state_, "Stream").queue->wait();
  state_->check();
}

void Stream::check() const {
  require(state_, "Stream").check();
}

void Stream::setTiming(bool on) const {
  require(state_, "Stream").isTiming = on;
}

std::vector<LaunchTiming> Stream::takeTimings() const {
  wait();
  const std::lock_guard lock(state_->results->mutex);
  return std::exchange(state_->results->timings, {});
}

} // namespace ingot
