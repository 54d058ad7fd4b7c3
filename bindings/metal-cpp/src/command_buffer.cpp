#include "commands.h"

#include <fmt/format.h>
#include <ingot/polling.h>

#include <cstring>

using namespace ingot::mtl;

namespace ingot::mtl {

using CommandBuffer = Implementation<MTL::CommandBuffer>;

template <>
struct Implementation<MTL::SharedEvent> final : MadeByDevice<MTL::SharedEvent> {
  using MadeByDevice::MadeByDevice;

  ingot::Event event;
};

namespace {

constexpr uint64_t scheduled = 1;
constexpr uint64_t handled = 2;

const Event& eventOf(const MTL::Event* event) {
  return of(static_cast<const MTL::SharedEvent*>(event)).event;
}

NS::TimeInterval now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

MTL::CommandBufferError codeOf(const std::exception& failure) {
  return dynamic_cast<const KernelError*>(&failure)        ? MTL::CommandBufferErrorPageFault
         : dynamic_cast<const OutOfMemoryError*>(&failure) ? MTL::CommandBufferErrorOutOfMemory
         : dynamic_cast<const ArgumentError*>(&failure)    ? MTL::CommandBufferErrorInvalidResource
                                                           : MTL::CommandBufferErrorInternal;
}

/// Apple's variable, set to 0, asks for the silence that a stray store meets on a Mac. The store is still
/// dropped.
void checkKernels(const Stream& stream) {
  try {
    stream.check();
  } catch (const KernelError& error) {
    const char* validation = std::getenv("MTL_SHADER_VALIDATION");
    if (!validation || validation != std::string_view("0") || !std::strstr(error.what(), "out of bounds"))
      throw;
  }
}

void runHandlers(std::vector<MTL::HandlerFunction> handlers, MTL::CommandBuffer* buffer) {
  for (const MTL::HandlerFunction& handler : std::exchange(handlers, {}))
    handler(buffer);
}

} // namespace

CommandBuffer::Implementation(MTL::CommandQueue* queue, bool retainsReferences)
    : MadeByDevice(queue->device()), queue(NS::RetainPtr(queue)), retainsReferences(retainsReferences) {}

// Many programs never look at a command buffer's error, so it is printed too, as Metal's validation does.
void CommandBuffer::fail(const std::exception& error) {
  if (failure)
    return;
  fmt::print(stderr, "ingot: {}\n", error.what());
  failure = NS::TransferPtr(new NS::Error("MTLCommandBufferErrorDomain", codeOf(error), error.what()));
}

void CommandBuffer::submit(const Dispatch& dispatch) {
  const Stream& stream = of(queue.get()).stream;
  if (residencySets.empty() || !dispatch.kernel->info().followsAddresses)
    return stream.dispatch(*dispatch.kernel, dispatch.grid, dispatch.arguments.data(),
                           dispatch.arguments.size());

  std::vector<Argument> arguments(dispatch.arguments.begin(), dispatch.arguments.end());
  std::vector<NS::SharedPtr<MTL::Allocation>> resident;
  for (const auto& set : residencySets) {
    const std::scoped_lock lock(of(set.get()).mutex);
    for (const auto& [key, allocation] : of(set.get()).allocations)
      arguments.push_back(resourceArgument(resident.emplace_back(allocation).get()));
  }
  stream.dispatch(*dispatch.kernel, dispatch.grid, arguments.data(), arguments.size());
}

void CommandBuffer::settle() {
  guard([&] { checkKernels(of(queue.get()).stream); });
  endTime = now();
  startTime = std::max(startTime, std::exchange(of(queue.get()).idleSince, endTime));
}

void CommandBuffer::announce() {
  progress = failure ? MTL::CommandBufferStatusError : MTL::CommandBufferStatusCompleted;
  runHandlers(std::move(completedHandlers), this);
  kept.clear();
  stage.signal(handled);
}

Encoding::Encoding(MTL::CommandBuffer* commandBuffer)
    : owner(NS::RetainPtr(commandBuffer)), target(of(commandBuffer)) {
  if (std::exchange(target.isEncoding, true))
    target.guard(
        [] { throw ArgumentError("a command buffer got a new encoder before the last one's endEncoding"); });
}

} // namespace ingot::mtl

namespace MTL {

Fence* Device::newFence() {
  return new MadeByDevice<Fence>(this);
}
SharedEvent* Device::newSharedEvent() {
  return new Implementation<SharedEvent>(this);
}

uint64_t SharedEvent::signaledValue() const {
  return of(this).event.value();
}
void SharedEvent::setSignaledValue(uint64_t value) {
  of(this).event.signal(value);
}

bool SharedEvent::waitUntilSignaledValue(uint64_t value, uint64_t milliseconds) {
  // Programs pass -1 for no limit, which would overflow a clock.
  constexpr uint64_t century = 100ULL * 365 * 24 * 3600 * 1000;
  return of(this).event.wait(value, std::chrono::milliseconds(std::min(milliseconds, century)));
}

void SharedEvent::notifyListener(const SharedEventListener*, uint64_t value,
                                 const SharedEventNotificationFunction& function) {
  of(this).event.notify(
      value, [self = NS::RetainPtr(this), function] { function(self.get(), self->signaledValue()); });
}

CommandQueue* Device::newCommandQueue() {
  return attempt(nullptr, [&] { return new Implementation<CommandQueue>(this); });
}

CommandBuffer* CommandQueue::commandBuffer() {
  return (new Implementation<CommandBuffer>(this, true))->autorelease();
}

CommandBuffer* CommandQueue::commandBufferWithUnretainedReferences() {
  return (new Implementation<CommandBuffer>(this, false))->autorelease();
}

void CommandQueue::addResidencySet(const ResidencySet* set) {
  addResidencySets(&set, 1);
}

void CommandQueue::addResidencySets(const ResidencySet* const sets[], NS::UInteger count) {
  const std::scoped_lock lock(of(this).submitting);
  for (const ResidencySet* set : std::span(sets, count))
    of(this).residencySets.push_back(retained(set));
}

void CommandQueue::removeResidencySet(const ResidencySet* set) {
  const std::scoped_lock lock(of(this).submitting);
  std::erase(of(this).residencySets, retained(set));
}

void CommandEncoder::endEncoding() {
  dynamic_cast<Encoding*>(this)->target.isEncoding = false;
}

CommandQueue* CommandBuffer::commandQueue() const {
  return of(this).queue.get();
}
bool CommandBuffer::retainedReferences() const {
  return of(this).retainsReferences;
}
CommandBufferStatus CommandBuffer::status() const {
  return of(this).progress;
}
NS::Error* CommandBuffer::error() const {
  return status() == CommandBufferStatusError ? of(this).failure.get() : nullptr;
}
NS::TimeInterval CommandBuffer::GPUStartTime() const {
  return status() >= CommandBufferStatusCompleted ? of(this).startTime : 0;
}
NS::TimeInterval CommandBuffer::GPUEndTime() const {
  return status() >= CommandBufferStatusCompleted ? of(this).endTime : 0;
}
void CommandBuffer::addScheduledHandler(const HandlerFunction& function) {
  of(this).scheduledHandlers.push_back(function);
}
void CommandBuffer::addCompletedHandler(const HandlerFunction& function) {
  of(this).completedHandlers.push_back(function);
}
void CommandBuffer::useResidencySet(const ResidencySet* set) {
  of(this).residencySets.push_back(retained(set));
}
void CommandBuffer::waitUntilScheduled() {
  of(this).stage.wait(scheduled);
}
void CommandBuffer::waitUntilCompleted() {
  of(this).stage.wait(handled);
}

void CommandBuffer::encodeSignalEvent(const Event* event, uint64_t value) {
  of(this).commands.emplace_back(
      [=, event = eventOf(event)](const ingot::Stream& stream) { stream.signal(event, value); });
}

void CommandBuffer::encodeWait(const Event* event, uint64_t value) {
  of(this).commands.emplace_back(
      [=, event = eventOf(event)](const ingot::Stream& stream) { stream.waitFor(event, value); });
}

// Commands after one that fails still run, so that no event is left unsignalled.
void CommandBuffer::commit() {
  auto& self = of(this);
  auto& queue = of(self.queue.get());
  if (self.progress.exchange(CommandBufferStatusCommitted) != CommandBufferStatusNotEnqueued)
    throw ingot::ArgumentError("CommandBuffer::commit: it was committed before");
  if (self.isEncoding)
    self.guard([] {
      throw ingot::ArgumentError("a command buffer was committed before its encoder's endEncoding");
    });
  bool isFinished = false;
  {
    const std::scoped_lock lock(queue.submitting);
    self.residencySets.insert(self.residencySets.end(), queue.residencySets.begin(),
                              queue.residencySets.end());
    self.startTime = now();
    for (const auto& command : self.commands) {
      const auto* dispatch = std::get_if<Dispatch>(&command);
      self.guard([&] { dispatch ? self.submit(*dispatch) : std::get<1>(command)(queue.stream); });
    }
    self.commands.clear();
    self.progress = CommandBufferStatusScheduled;
    // Short work is often done by now. Handlers still go to another thread, clear of the caller's locks.
    isFinished = self.completedHandlers.empty() && ingot::isKnownIdle(queue.stream);
    if (isFinished) {
      self.settle();
    } else {
      queue.stream.enqueue([buffer = NS::RetainPtr(this)] {
        const auto pool = NS::TransferPtr(NS::AutoreleasePool::alloc()->init());
        of(buffer.get()).settle();
        of(buffer.get()).stage.wait(scheduled);
        of(buffer.get()).announce();
      });
    }
  }
  runHandlers(std::move(self.scheduledHandlers), this);
  isFinished ? self.announce() : self.stage.signal(scheduled);
}

} // namespace MTL
