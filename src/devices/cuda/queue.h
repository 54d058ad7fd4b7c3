#pragma once

#include "devices/cuda/cublas.h"
#include "devices/cuda/plan.h"
#include "devices/cuda/sequence.h"

namespace ingot::cuda {

/// Collects commands into batches, which grow from one flush to the next so that the GPU starts early. On a
/// native stream each command is a batch.
class Queue final : public runtime::Queue {
public:
  /// Without `native` it makes a stream of its own.
  Queue(Context& context, Cublas& cublas, std::optional<CUstream> native);
  ~Queue() override;

  /// Adds calls of the driver or a library that read `sources` and write `destination`, in whole aligned
  /// units of `storeUnit` bytes (1, 2 or 4).
  void add(NativeWork work, std::span<const runtime::Region> sources, const runtime::Region& destination,
           uint32_t storeUnit);

  void launch(const runtime::Launch& launch) override;
  void copy(const runtime::Region& destination, const runtime::Region& source) override;
  void fill(const runtime::Region& destination, uint8_t value) override;
  void multiply(const runtime::Product& product) override;
  void call(std::function<void()> function) override;
  void waitFor(std::shared_ptr<runtime::Timeline> timeline, uint64_t value) override;

  void beginTiming() override;
  void endTiming(std::function<void(runtime::Interval)> report) override;

  void flush() override;
  void wait() override;
  void finish() override;
  void check() override { sequence_->channel.check(); }
  void* nativeHandle() override { return sequence_->channel.stream(); }

private:
  /// Calls `change` on the open batch, and commits that if it is then full.
  template <typename Change>
  void record(const Change& change);
  bool isFull() const;
  void commit(Channel::Released& released);

  Context& context_;
  Cublas& cublas_;
  const std::shared_ptr<Sequence> sequence_;

  std::mutex mutex_;
  ResourceTables tables_;
  Batch open_;
  unsigned batchesSinceFlush_ = 0;
  /// The thread that is between beginTiming and endTiming, and the events around its command.
  std::thread::id timingThread_;
  Timing timing_;
};

} // namespace ingot::cuda
