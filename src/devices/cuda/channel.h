#pragma once

#include "devices/cuda/replay.h"
#include "runtime/first_error.h"

#include <deque>
#include <optional>

namespace ingot::cuda {

/// A CUDA stream, and what the work on it needs until it has finished. Errors go to check().
class Channel {
public:
  /// What finished work no longer needs. Letting go may run the caller's code, so hold no lock then.
  using Released = std::vector<std::unordered_set<std::shared_ptr<const void>>>;

  /// Without `native` it makes a stream of its own.
  Channel(Context& context, std::optional<CUstream> native);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  CUstream stream() const { return stream_; }
  bool isNative() const { return !ownStream_; }
  bool isCapturing() const;
  Fault& faultRecord() const { return *fault_; }

  /// Starts the batch and clears it.
  void issue(Batch& batch, Released& released);
  /// Waits for all that was issued, and brings its results to the host. Does nothing during a capture.
  void finish();
  void check();

private:
  /// What a stretch of work holds, with the event that follows it.
  struct Epoch {
    std::unordered_set<std::shared_ptr<const void>> held;
    uint64_t bytes = 0;
    std::shared_ptr<CUevent_st> end;
  };

  struct Written {
    std::weak_ptr<runtime::Memory> memory;
    Span span;
  };

  void run(const Batch& batch);
  void hold(Batch& batch);
  void retire(Released& released);
  void collectFault();
  void report(const std::vector<Timing>& timings);

  Context& context_;
  std::shared_ptr<CUstream_st> ownStream_;
  CUstream stream_;
  std::shared_ptr<Fault> fault_;
  std::mutex faultMutex_;
  runtime::FirstError error_;

  /// Held throughout finish(), so that none returns before another has brought back the results.
  std::mutex finishing_;
  std::mutex mutex_;
  Replayer replayer_;
  Epoch open_;
  std::deque<Epoch> closed_;
  std::unordered_map<runtime::Memory*, Written> written_;
  std::vector<Timing> timings_;
};

} // namespace ingot::cuda
