#include "devices/cuda/channel.h"

#include <atomic>

namespace ingot::cuda {
namespace {

// An epoch is closed, at the cost of an event, when it holds this much.
constexpr size_t objectsPerEpoch = 256;
constexpr uint64_t bytesPerEpoch = 64 << 20;

constexpr size_t mostEpochs = 64;

} // namespace

Channel::Channel(Context& context, std::optional<CUstream> native) : context_(context), replayer_(context) {
  const Context::Scope scope(context);
  if (!native)
    ownStream_ = context.makeStream();
  stream_ = native.value_or(ownStream_.get());
  fault_ = context.makeFaultRecord();
}

Channel::~Channel() {
  if (open_.held.empty() && closed_.empty())
    return;
  finish();
  // During a capture nothing can be waited for.
  closed_.push_back(std::move(open_));
  for (const Epoch& epoch : closed_)
    for (const std::shared_ptr<const void>& object : epoch.held) {
      context_.keepForever(object);
      context_.keepForever(fault_);
    }
}

bool Channel::isCapturing() const {
  if (!isNative())
    return false;
  const Context::Scope scope(context_);
  int status = 0;
  return driver().isCapturing.attempt(stream_, &status) == Status::Success && status != 0;
}

void Channel::issue(Batch& batch, Released& released) {
  const Context::Scope scope(context_);
  const std::lock_guard lock(mutex_);
  try {
    run(batch);
  } catch (...) {
    error_.record(std::current_exception());
    batch.timings.clear();
  }
  hold(batch);
  batch.clear();
  try {
    retire(released);
  } catch (...) {
    error_.record(std::current_exception());
  }
}

void Channel::run(const Batch& batch) {
  for (const auto& [memory, use] : batch.uses) {
    if (memory->storage != Storage::Shared)
      continue;
    Memory::of(memory).prepare(use);
    if (use.written.isEmpty())
      continue;
    Written& written = written_[memory.get()];
    if (written.memory.expired())
      written = {memory, {}};
    written.span.include(use.written);
  }

  const auto isNativeWork = [](const Command& command) {
    return std::holds_alternative<NativeWork>(command);
  };
  for (auto next = batch.commands.begin(); next != batch.commands.end();) {
    if (isNativeWork(*next)) {
      std::get<NativeWork> (*next++)(stream_);
      continue;
    }
    const auto first = std::exchange(next, std::find_if(next, batch.commands.end(), isNativeWork));
    replayer_.launch({first, next}, batch, stream_);
  }
}

void Channel::hold(Batch& batch) {
  if (isCapturing()) {
    context_.keepForever(fault_);
    for (const auto& [memory, use] : batch.uses)
      context_.keepForever(memory);
    for (const std::shared_ptr<const void>& object : batch.kept)
      context_.keepForever(object);
    return;
  }
  for (const auto& [memory, use] : batch.uses)
    if (open_.held.insert(memory).second)
      open_.bytes += memory->size;
  open_.held.insert(batch.kept.begin(), batch.kept.end());
  std::ranges::move(batch.timings, std::back_inserter(timings_));
}

void Channel::retire(Released& released) {
  if ((open_.held.size() >= objectsPerEpoch || open_.bytes >= bytesPerEpoch) && !isCapturing()) {
    open_.end = context_.makeEvent(untimedEvent);
    driver().recordEvent(open_.end.get(), stream_);
    closed_.push_back(std::exchange(open_, {}));
  }
  while (!closed_.empty()) {
    // A host that runs far ahead would otherwise fill the GPU with buffers that it has already dropped.
    uint64_t bytes = 0;
    for (const Epoch& epoch : closed_)
      bytes += epoch.bytes;
    if (!isNative() && closed_.size() > 2 &&
        (closed_.size() > mostEpochs || bytes > context_.properties.memory / 4))
      driver().synchronizeEvent(closed_.front().end.get());
    else if (driver().queryEvent.attempt(closed_.front().end.get()) != Status::Success)
      return;
    if (std::atomic_ref(fault_->launch).load() != 0 && isCapturing())
      return;
    collectFault();
    released.push_back(std::move(closed_.front().held));
    closed_.pop_front();
  }
}

void Channel::collectFault() {
  const std::atomic_ref launch(fault_->launch);
  if (launch.load() == 0 || isCapturing()) [[likely]]
    return;
  const std::lock_guard lock(faultMutex_);
  if (launch.load() == 0)
    return;
  // The kernel may still be filling in the record, or be about to fault again.
  const Context::Scope scope(context_);
  driver().synchronizeStream(stream_);
  error_.record(std::make_exception_ptr(Executable::errorFor(*fault_)));
  launch.store(0);
}

void Channel::report(const std::vector<Timing>& timings) {
  if (timings.empty())
    return;
  const std::shared_ptr<CUevent_st> reference = context_.makeEvent(0);
  driver().recordEvent(reference.get(), context_.serviceStream());
  driver().synchronizeEvent(reference.get());
  const auto now = std::chrono::steady_clock::now();
  const auto between = [](CUevent from, CUevent to) {
    float milliseconds = 0;
    driver().elapsedMilliseconds(&milliseconds, from, to);
    return std::chrono::duration<double, std::milli>(milliseconds);
  };
  for (const Timing& timing : timings)
    timing.report({now - std::chrono::duration_cast<std::chrono::nanoseconds>(
                             between(timing.begin.get(), reference.get())),
                   between(timing.begin.get(), timing.end.get())});
}

void Channel::finish() {
  if (isCapturing())
    return;
  std::deque<Epoch> epochs;
  std::vector<std::shared_ptr<runtime::Memory>> published;
  const std::lock_guard finishing(finishing_);
  std::unique_lock lock(mutex_);
  epochs.swap(closed_);
  epochs.push_back(std::exchange(open_, {}));
  const auto written = std::exchange(written_, {});
  const auto timings = std::exchange(timings_, {});
  lock.unlock();

  try {
    const Context::Scope scope(context_);
    driver().synchronizeStream(stream_);
    collectFault();
    for (const auto& [key, part] : written)
      if (const auto& memory = published.emplace_back(part.memory.lock()))
        Memory::of(memory).publish(part.span);
    report(timings);
  } catch (...) {
    error_.record(std::current_exception());
  }
}

void Channel::check() {
  collectFault();
  error_.raise();
}

} // namespace ingot::cuda
