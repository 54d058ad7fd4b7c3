// The command buffers of one queue, from the end of their encoding to their completion.
#pragma once

#include "devices/metal/apple.h"
#include "runtime/first_error.h"
#include "runtime/timeline.h"

#include <deque>
#include <memory>
#include <vector>

namespace ingot::metal {

struct Condition {
  std::shared_ptr<runtime::Timeline> timeline;
  uint64_t value;
};

struct Batch {
  NS::SharedPtr<MTL::CommandBuffer> commands;
  /// What must have happened before it starts.
  std::vector<Condition> conditions;
  std::vector<std::shared_ptr<void>> kept;
  /// Runs when the commands have finished. The next batch waits for it if `holdsBackNext`.
  std::function<void(MTL::CommandBuffer&)> whenDone;
  bool holdsBackNext = false;
};

/// Metal ends a command buffer that waits too long for an event, so waiting happens here, on the host: a
/// batch is committed only when its conditions hold. Batches keep this alive, since they may outlive their
/// queue.
class Batches : public std::enable_shared_from_this<Batches> {
public:
  /// Gives it its place in the order. commitReady() follows, with no lock held.
  void add(Batch batch);
  void commitReady();

  /// For all that have been added.
  void wait();
  /// These give up where the wait might depend on the caller. The first bounds the memory that batches hold.
  void waitForRoom();
  void finish();

  runtime::FirstError error;

private:
  void commit(const std::shared_ptr<Batch>& batch);
  void complete(Batch& batch, MTL::CommandBuffer& commands);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<Batch>> held_;
  uint64_t added_ = 0;
  uint64_t finished_ = 0;
  bool isCommitting_ = false;
  bool awaitsEvent_ = false;
  bool awaitsHostFunction_ = false;
  bool isInHostFunction_ = false;
};

} // namespace ingot::metal
