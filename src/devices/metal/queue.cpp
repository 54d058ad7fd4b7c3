// Commands gather in one command buffer, a batch. Metal ends a command buffer that waits too long for an
// event, so waiting happens on the host: a batch is committed only when all that it waits for has happened.
#include "devices/metal/queue.h"

#include "core/arithmetic.h"
#include "devices/metal/memory.h"
#include "devices/metal/program.h"
#include "runtime/first_error.h"
#include "runtime/refuse.h"

namespace ingot::metal {
namespace {

using runtime::Timeline;

/// Enough to hide the cost of a commit, and few enough to keep the GPU busy meanwhile.
constexpr size_t maxCommandsInBatch = 64;

struct Condition {
  std::shared_ptr<Timeline> timeline;
  uint64_t value;
};

/// Batches are numbered from 1. They share this with their queue, which they may outlive.
struct Progress {
  Timeline committed;
  Timeline finished;
  runtime::FirstError error;
};

struct Batch {
  NS::SharedPtr<MTL::CommandBuffer> commands;
  NS::SharedPtr<MTL::ComputeCommandEncoder> encoder;
  size_t count = 0;
  std::vector<std::shared_ptr<void>> kept;
  std::function<void(MTL::CommandBuffer*)> whenDone;
};

void runWhen(std::vector<Condition> conditions, std::function<void()> action) {
  if (conditions.empty())
    return action();
  const Condition last = conditions.back();
  conditions.pop_back();
  last.timeline->notify(last.value, [conditions = std::move(conditions), action = std::move(action)] {
    runWhen(conditions, action);
  });
}

MTL::Size toApple(Size size) {
  return {size.x, size.y, size.z};
}

class Queue final : public runtime::Queue {
public:
  explicit Queue(NS::SharedPtr<MTL::CommandQueue> native) : native_(std::move(native)) {}
  ~Queue() override { Queue::flush(); }

  void launch(const runtime::Launch& launch) override {
    for (const runtime::Resource& resource : launch.resources) {
      if (!resource.memory && resource.range.extent)
        runtime::refuse("kernel '{}': the metal device needs a Buffer, not a bare address",
                        (*launch.pipeline)->info.name);
    }
    record([&](Batch& batch) {
      if (!batch.encoder)
        batch.encoder = NS::RetainPtr(batch.commands->computeCommandEncoder());
      encode(launch, batch);
    });
  }

  void copy(const runtime::Region& destination, const runtime::Region& source) override {
    blit({destination.memory, source.memory}, [&](MTL::BlitCommandEncoder& encoder) {
      const Memory& from = Memory::of(source.memory);
      const Memory& to = Memory::of(destination.memory);
      encoder.copyFromBuffer(from.buffer.get(), from.start + source.offset, to.buffer.get(),
                             to.start + destination.offset, source.size);
    });
  }

  void fill(const runtime::Region& destination, uint8_t value) override {
    blit({destination.memory}, [&](MTL::BlitCommandEncoder& encoder) {
      const Memory& to = Memory::of(destination.memory);
      encoder.fillBuffer(to.buffer.get(), {to.start + destination.offset, destination.size}, value);
    });
  }

  void call(std::function<void()> function) override {
    const std::scoped_lock lock(mutex_);
    endBatchWith([function = std::move(function)](MTL::CommandBuffer*) { function(); });
    conditions_.push_back({{progress_, &progress_->finished}, batches_});
  }

  void waitFor(std::shared_ptr<Timeline> timeline, uint64_t value) override {
    const std::scoped_lock lock(mutex_);
    submit();
    conditions_.push_back({std::move(timeline), value});
  }

  void beginTiming() override { flush(); }

  void endTiming(std::function<void(runtime::Interval)> report) override {
    const std::scoped_lock lock(mutex_);
    endBatchWith([report = std::move(report)](MTL::CommandBuffer* commands) {
      const std::chrono::duration<double> duration(commands->GPUEndTime() - commands->GPUStartTime());
      report(
          {std::chrono::steady_clock::now() - duration_cast<std::chrono::nanoseconds>(duration), duration});
    });
  }

  void flush() override {
    const std::scoped_lock lock(mutex_);
    submit();
  }

  void wait() override {
    std::unique_lock lock(mutex_);
    if (batch_ || !conditions_.empty())
      endBatchWith({});
    const uint64_t last = batches_;
    lock.unlock();
    progress_->finished.wait(last);
  }

  void check() override { progress_->error.raise(); }
  void* nativeHandle() override { return native_.get(); }

private:
  Batch& openBatch() {
    if (!batch_) {
      const auto pool = scopedPool();
      batch_ = std::make_shared<Batch>(Batch{NS::RetainPtr(native_->commandBuffer())});
    }
    return *batch_;
  }

  template <typename Encode>
  void record(Encode encode) {
    const auto pool = scopedPool();
    const std::scoped_lock lock(mutex_);
    encode(openBatch());
    if (++batch_->count == maxCommandsInBatch)
      submit();
  }

  template <typename Encode>
  void blit(std::initializer_list<std::shared_ptr<void>> used, Encode encode) {
    record([&](Batch& batch) {
      endEncoding(batch);
      MTL::BlitCommandEncoder* encoder = batch.commands->blitCommandEncoder();
      encode(*encoder);
      encoder->endEncoding();
      batch.kept.insert(batch.kept.end(), used);
    });
  }

  static void endEncoding(Batch& batch) {
    if (batch.encoder)
      batch.encoder->endEncoding();
    batch.encoder.reset();
  }

  static void encode(const runtime::Launch& launch, Batch& batch) {
    MTL::ComputeCommandEncoder& encoder = *batch.encoder.get();
    const auto& pipeline = static_cast<const Pipeline&>(**launch.pipeline);
    encoder.setComputePipelineState(pipeline.state.get());
    for (size_t index = 0; index < launch.arguments.size(); ++index) {
      const ArgumentInfo& parameter = pipeline.info.arguments[index];
      const runtime::BoundArgument& argument = launch.arguments[index];
      if (parameter.kind == ArgumentInfo::Kind::ThreadgroupMemory) {
        encoder.setThreadgroupMemoryLength(roundUp(argument.binding.extent, 16), parameter.index);
      } else if (argument.inlineSize) {
        encoder.setBytes(argument.bytes, argument.byteCount, parameter.index);
      } else if (argument.memory) {
        const Memory& memory = Memory::of(*argument.memory);
        const uint64_t offset =
            memory.start + (argument.binding.base - memory.address) + argument.binding.offset;
        encoder.setBuffer(memory.buffer.get(), offset, parameter.index);
      } else {
        encoder.setBuffer(nullptr, 0, parameter.index);
      }
    }
    // The bound buffers are among the resources.
    for (const runtime::Resource& resource : launch.resources) {
      if (!resource.memory)
        continue;
      encoder.useResource(Memory::of(*resource.memory).buffer.get(),
                          MTL::ResourceUsageRead |
                              (resource.isWritten ? MTL::ResourceUsageWrite : MTL::ResourceUsageRead));
      batch.kept.push_back(*resource.memory);
    }
    encoder.dispatchThreads(toApple(launch.threads), toApple(launch.threadgroup));
  }

  void endBatchWith(std::function<void(MTL::CommandBuffer*)> whenDone) {
    openBatch().whenDone = std::move(whenDone);
    submit();
  }

  void submit() {
    if (!batch_)
      return;
    const std::shared_ptr<Batch> batch = std::move(batch_);
    endEncoding(*batch);
    const auto commands = std::move(batch->commands);
    const uint64_t number = ++batches_;
    commands->addCompletedHandler(
        MTL::HandlerFunction([batch, number, progress = progress_](MTL::CommandBuffer* done) {
          if (done->status() == MTL::CommandBufferStatusError)
            progress->error.record(std::make_exception_ptr(KernelError(describe(done->error()))));
          batch->kept.clear();
          if (const auto whenDone = std::exchange(batch->whenDone, {}))
            whenDone(done);
          progress->finished.signal(number);
        }));
    conditions_.push_back({{progress_, &progress_->committed}, number - 1});
    runWhen(std::exchange(conditions_, {}), [commands, number, progress = progress_] {
      commands->commit();
      progress->committed.signal(number);
    });
  }

  const NS::SharedPtr<MTL::CommandQueue> native_;
  const std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
  std::mutex mutex_;
  std::shared_ptr<Batch> batch_;
  uint64_t batches_ = 0;
  /// What the next batch waits for.
  std::vector<Condition> conditions_;
};

} // namespace

std::unique_ptr<runtime::Queue> makeQueue(NS::SharedPtr<MTL::CommandQueue> native) {
  return std::make_unique<Queue>(std::move(native));
}

} // namespace ingot::metal
