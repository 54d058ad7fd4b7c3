#include "devices/cuda/queue.h"

#include <bit>

namespace ingot::cuda {
namespace {

/// The number of commands in the first batches after a flush; the last goes for all that follow.
constexpr size_t batchLengths[] = {1, 16, 32, 64, 128};
constexpr size_t longestBatch = 4096;

Span spanOf(const runtime::Region& region) {
  return {region.offset, region.offset + region.size};
}

std::byte* startOf(const runtime::Region& region) {
  return Memory::of(region.memory).onDevice(region.offset);
}

uint32_t storeUnitOf(const runtime::Region& region) {
  return 1U << std::countr_zero(region.offset | region.size | widestStoreUnit);
}

NativeWork recording(const std::shared_ptr<CUevent_st>& event) {
  return [event](CUstream stream) { driver().recordEvent(event.get(), stream); };
}

} // namespace

Queue::Queue(Context& context, Cublas& cublas, std::optional<CUstream> native)
    : context_(context), cublas_(cublas), sequence_(std::make_shared<Sequence>(context, native)),
      tables_(context) {}

Queue::~Queue() {
  flush();
}

bool Queue::isFull() const {
  if (sequence_->channel.isNative() || open_.commands.size() >= longestBatch ||
      open_.bytesHeld > context_.properties.memory / 8)
    return true;
  return !open_.isSlowToPrepare &&
         open_.commands.size() >=
             batchLengths[std::min<size_t>(batchesSinceFlush_, std::size(batchLengths) - 1)];
}

void Queue::commit(Channel::Released& released) {
  if (open_.commands.empty())
    return;
  open_.ordinal = batchesSinceFlush_++;
  sequence_->add(open_, released);
}

template <typename Change>
void Queue::record(const Change& change) {
  Channel::Released released;
  const std::lock_guard lock(mutex_);
  const bool isTimed = timingThread_ == std::this_thread::get_id();
  if (isTimed)
    open_.commands.emplace_back(recording(timing_.begin));
  change(open_);
  if (isTimed)
    open_.commands.emplace_back(recording(timing_.end));
  else if (isFull())
    commit(released);
}

void Queue::launch(const runtime::Launch& launch) {
  const Plan planned = plan(launch, context_.properties, !sequence_->channel.isNative());
  record([&](Batch& batch) { cuda::record(planned, sequence_->channel.faultRecord(), tables_, batch); });
}

void Queue::add(NativeWork work, std::span<const runtime::Region> sources, const runtime::Region& destination,
                uint32_t storeUnit) {
  record([&](Batch& batch) {
    for (const runtime::Region& source : sources)
      batch.use(source.memory, {.touched = spanOf(source)});
    batch.use(destination.memory, {spanOf(destination), spanOf(destination), storeUnit});
    batch.commands.emplace_back(std::move(work));
  });
}

void Queue::copy(const runtime::Region& destination, const runtime::Region& source) {
  add([to = startOf(destination), from = startOf(source),
       size = source.size](CUstream stream) { driver().copy(to, from, size, stream); },
      {&source, 1}, destination, storeUnitOf(destination));
}

void Queue::fill(const runtime::Region& destination, uint8_t value) {
  add([to = startOf(destination), value,
       size = destination.size](CUstream stream) { driver().fill(to, value, size, stream); },
      {}, destination, storeUnitOf(destination));
}

void Queue::multiply(const runtime::Product& product) {
  const runtime::Region sources[] = {regionOf(product.left), regionOf(product.right)};
  add(cublas_.multiplication(product), sources, regionOf(product.result), product.elementSize());
}

void Queue::call(std::function<void()> function) {
  if (sequence_->channel.isCapturing())
    throw ArgumentError("Stream::enqueue: a host function or a signal cannot be captured in a CUDA graph");
  flush();
  sequence_->addHostFunction(std::move(function));
  // The stream's owner counts on later commands being on the stream when their calls return.
  if (sequence_->channel.isNative())
    sequence_->waitWhileMoving();
}

void Queue::waitFor(std::shared_ptr<runtime::Timeline> timeline, uint64_t value) {
  flush();
  sequence_->addGate(timeline, value);
}

void Queue::beginTiming() {
  const Context::Scope scope(context_);
  const std::lock_guard lock(mutex_);
  timing_ = {context_.makeEvent(0), context_.makeEvent(0)};
  timingThread_ = std::this_thread::get_id();
}

void Queue::endTiming(std::function<void(runtime::Interval)> report) {
  Channel::Released released;
  const std::lock_guard lock(mutex_);
  timingThread_ = {};
  timing_.report = std::move(report);
  open_.timings.push_back(std::move(timing_));
  if (isFull())
    commit(released);
}

void Queue::flush() {
  Channel::Released released;
  const std::lock_guard lock(mutex_);
  commit(released);
  batchesSinceFlush_ = 0;
}

void Queue::wait() {
  if (sequence_->channel.isCapturing())
    throw ArgumentError("Stream::wait: the stream is being captured in a CUDA graph");
  flush();
  sequence_->wait();
  sequence_->channel.finish();
}

void Queue::finish() {
  flush();
  sequence_->waitWhileMoving();
  sequence_->channel.finish();
}

} // namespace ingot::cuda
