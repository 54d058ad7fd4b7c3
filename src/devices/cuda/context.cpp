#include "devices/cuda/context.h"

#include "compiler/cuda/compile.h"

namespace ingot::cuda {
namespace {

/// The driver clamps it to what the device has.
constexpr int highestPriority = -100;
constexpr size_t faultRecordsAtOnce = 128;

/// The context of this thread's innermost Scope.
thread_local Context* scoped = nullptr;

} // namespace

bool Properties::overlapsLaunches() const {
  return architecture >= overlappingArchitecture && driverVersion >= firstOverlappingDriver;
}

Context::Scope::Scope(Context& context) : outer_(scoped), isNested_(outer_ == &context) {
  if (isNested_)
    return;
  std::call_once(context.started_,
                 [&] { driver().retainPrimaryContext(&context.handle_, context.properties.device); });
  // Scopes open in destructors too. If these fail, so does the call that they are for.
  CUcontext current = nullptr;
  driver().currentContext.attempt(&current);
  hasPushed_ = current != context.handle_;
  if (hasPushed_)
    driver().pushContext.attempt(context.handle_);
  driver().exchangeCaptureMode.attempt(&mode_);
  scoped = &context;
}

Context::Scope::~Scope() {
  if (isNested_)
    return;
  scoped = outer_;
  driver().exchangeCaptureMode.attempt(&mode_);
  CUcontext popped = nullptr;
  if (hasPushed_)
    driver().popContext.attempt(&popped);
}

std::shared_ptr<std::byte> Context::allocate(uint64_t size) {
  std::byte* address = nullptr;
  driver().allocate(&address, size);
  return own(address, driver().free);
}

std::shared_ptr<CUevent_st> Context::makeEvent(unsigned flags) {
  CUevent event = nullptr;
  driver().createEvent(&event, flags);
  return own(event, driver().destroyEvent);
}

std::shared_ptr<CUstream_st> Context::makeStream(int priority) {
  CUstream stream = nullptr;
  driver().createStream(&stream, nonBlockingStream, priority);
  return own(stream, driver().destroyStream);
}

std::shared_ptr<Fault> Context::makeFaultRecord() {
  const std::lock_guard lock(mutex_);
  if (spareFaultRecords_.empty()) {
    void* records = nullptr;
    driver().allocateHost(&records, faultRecordsAtOnce * sizeof(Fault), portableAndMapped);
    for (size_t i = 0; i < faultRecordsAtOnce; ++i)
      spareFaultRecords_.push_back(static_cast<Fault*>(records) + i);
  }
  Fault* record = spareFaultRecords_.back();
  spareFaultRecords_.pop_back();
  *record = {};
  return {record, [this](Fault* spare) {
            const std::lock_guard spareLock(mutex_);
            spareFaultRecords_.push_back(spare);
          }};
}

CUstream Context::serviceStream() {
  const std::lock_guard lock(mutex_);
  if (!serviceStream_)
    serviceStream_ = makeStream(highestPriority);
  return serviceStream_.get();
}

void Context::keepForever(std::shared_ptr<const void> object) {
  const std::lock_guard lock(mutex_);
  kept_.insert(std::move(object));
}

} // namespace ingot::cuda
