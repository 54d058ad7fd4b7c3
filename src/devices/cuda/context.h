#pragma once

#include "core/launch_block.h"
#include "devices/cuda/driver.h"

#include <memory>
#include <mutex>
#include <unordered_set>

namespace ingot::cuda {

struct Properties {
  int device = 0;
  /// As in "sm_90".
  unsigned architecture = 0;
  int driverVersion = 0;
  unsigned multiprocessors = 0;
  uint64_t memory = 0;

  /// Whether a launch in a graph may start while the one before is ending.
  bool overlapsLaunches() const;
};

/// One GPU's primary context, which PyTorch and the CUDA runtime share. It lives until the process ends.
class Context {
public:
  explicit Context(const Properties& properties) : properties(properties) {}

  /// Makes the context current, starting it if need be, and allows this thread calls that have nothing to do
  /// with a graph capture that is going on. Every driver call that takes a context needs one.
  class Scope {
  public:
    explicit Scope(Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

  private:
    Context* outer_;
    bool isNested_;
    bool hasPushed_ = false;
    CaptureMode mode_ = CaptureMode::Relaxed;
  };

  /// Shares a driver object. `release` fails only in a context that is lost or shutting down.
  template <typename Object, typename Parameter>
  std::shared_ptr<Object> own(Object* object, const Call<Parameter>& release) {
    return {object, [this, &release](Object* owned) {
              const Scope scope(*this);
              release.attempt(owned);
            }};
  }

  /// These need a Scope.
  std::shared_ptr<std::byte> allocate(uint64_t size);
  std::shared_ptr<CUevent_st> makeEvent(unsigned flags);
  std::shared_ptr<CUstream_st> makeStream(int priority = 0);
  /// Zeroed, and at the same address for the host and for kernels.
  std::shared_ptr<Fault> makeFaultRecord();
  /// For transfers that wait for no queue.
  CUstream serviceStream();

  /// For what a graph that the caller has captured refers to, since it may be replayed at any time.
  void keepForever(std::shared_ptr<const void> object);

  const Properties properties;

private:
  std::once_flag started_;
  CUcontext handle_ = nullptr;

  std::mutex mutex_;
  std::shared_ptr<CUstream_st> serviceStream_;
  std::vector<Fault*> spareFaultRecords_;
  std::unordered_set<std::shared_ptr<const void>> kept_;
};

} // namespace ingot::cuda
