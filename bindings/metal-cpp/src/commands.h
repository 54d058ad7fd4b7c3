// A command buffer records, because the host may still change its buffers until the commit.
#pragma once

#include "objects.h"

#include <atomic>
#include <list>
#include <memory_resource>
#include <span>
#include <variant>

namespace ingot::mtl {

template <>
struct Implementation<MTL::CommandQueue> final : MadeByDevice<MTL::CommandQueue> {
  explicit Implementation(MTL::Device* device) : MadeByDevice(device), stream(of(device).device) {}

  Stream stream;
  /// Keeps the commands of one buffer together.
  std::mutex submitting;
  std::vector<NS::SharedPtr<MTL::ResidencySet>> residencySets;
  /// When the last command buffer finished. Only those that settle use it, one after another.
  NS::TimeInterval idleSince = 0;
};

struct Dispatch {
  const Kernel* kernel;
  Grid grid;
  std::span<const Argument> arguments;
};

template <>
struct Implementation<MTL::CommandBuffer> final : MadeByDevice<MTL::CommandBuffer> {
  using Command = std::variant<Dispatch, std::function<void(const Stream&)>>;

  Implementation(MTL::CommandQueue* queue, bool retainsReferences);

  /// Keeps an object until the commands have finished, unless the caller has promised to.
  void keep(const NS::Object* object) {
    if (retainsReferences)
      kept.push_back(retained(object));
  }
  /// Runs `encode`; what it throws becomes this buffer's error.
  template <class Encode>
  void guard(const Encode& encode) noexcept {
    try {
      encode();
    } catch (const std::exception& error) {
      fail(error);
    }
  }
  void fail(const std::exception& error);
  void submit(const Dispatch& dispatch);
  /// When the commands have finished: the first takes their error and time, the second publishes them.
  void settle();
  void announce();

  NS::SharedPtr<MTL::CommandQueue> queue;
  bool retainsReferences;
  bool isEncoding = false;
  /// For arguments and their bytes.
  std::byte firstBlock[512];
  std::pmr::monotonic_buffer_resource arena{firstBlock, sizeof firstBlock};
  std::pmr::list<Command> commands{&arena};
  std::vector<NS::SharedPtr<NS::Object>> kept;
  std::vector<NS::SharedPtr<MTL::ResidencySet>> residencySets;
  std::vector<MTL::HandlerFunction> scheduledHandlers;
  std::vector<MTL::HandlerFunction> completedHandlers;

  std::atomic<MTL::CommandBufferStatus> progress = MTL::CommandBufferStatusNotEnqueued;
  /// Reaches 1 when the buffer is scheduled, and 2 when its handlers have run.
  Event stage;
  NS::SharedPtr<NS::Error> failure;
  NS::TimeInterval startTime = 0;
  NS::TimeInterval endTime = 0;
};

/// Lets CommandEncoder find its buffer, whichever class of encoder it is.
struct Encoding {
  explicit Encoding(MTL::CommandBuffer* commandBuffer);

  NS::SharedPtr<MTL::CommandBuffer> owner;
  Implementation<MTL::CommandBuffer>& target;
};

} // namespace ingot::mtl
