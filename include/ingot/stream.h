#pragma once

#include <ingot/argument.h>
#include <ingot/event.h>
#include <ingot/grid.h>
#include <ingot/kernel.h>

#include <array>

namespace ingot {

struct LaunchTiming {
  std::string kernel;
  /// On the device, without compiling or queueing.
  std::chrono::duration<double> duration;
};

/// Work for one device, done in order. It may start at once, and is sure to start after flush() or wait().
/// Releasing the last handle lets the work finish, and prints an error that was never raised.
class INGOT_API Stream {
public:
  Stream() = default;
  explicit Stream(const Device& device);
  /// Puts work straight onto a native stream (a CUstream, where null is CUDA's default stream) with no
  /// batching and no host synchronisation, so also under graph capture. Keep the result: it holds the errors.
  static Stream wrapNative(const Device& device, void* handle);

  Device device() const;
  /// Flushes, so that what the caller puts on the native stream comes after. Null on the CPU.
  void* nativeHandle() const;

  /// Throws ArgumentError, and runs nothing, if the grid or an argument does not suit the kernel.
  template <typename... Values>
  void launch(const Kernel& kernel, const Grid& grid, const Values&... values) const {
    const std::array<Argument, sizeof...(Values)> arguments{Argument(values)...};
    dispatch(kernel, grid, arguments.data(), arguments.size());
  }
  /// launch(), for arguments that are known only at run time.
  void dispatch(const Kernel& kernel, const Grid& grid, const Argument* arguments, size_t count) const;

  /// The two have the same size, and do not overlap.
  void copy(const Buffer& destination, const Buffer& source) const;
  void fill(const Buffer& destination, uint8_t value) const;

  /// Calls `function` on another thread, after the work before and before the work after, and flushes. What
  /// it throws is raised by wait(). It must not wait for its own stream.
  void enqueue(std::function<void()> function) const;
  void enqueue(std::function<void()> function, const CancellationToken& token) const;

  /// Signals the event when the work so far has finished, and flushes.
  void signal(const Event& event, uint64_t value = 1) const;
  /// Holds back later work until the event has reached `value`. It blocks no thread.
  void waitFor(const Event& event, uint64_t value = 1) const;

  void flush() const;
  /// Blocks until the work so far has finished, then does as check().
  void wait() const;
  /// Throws the first error of finished work that has not been raised yet. It is cheap, does not block, and
  /// may be called from a host function. Work after an error still runs.
  void check() const;

  /// While on, each launch is timed.
  void setTiming(bool on) const;
  /// Waits, and hands over the timings since the last call, in the order of launch.
  std::vector<LaunchTiming> takeTimings() const;

  explicit operator bool() const { return state_ != nullptr; }

private:
  friend runtime::Access;

  std::shared_ptr<runtime::StreamState> state_;
};

/// Stops the CPU kernels that are running and drops those queued behind them; their streams raise
/// Interrupted. It may be called from a signal handler.
INGOT_API void interrupt() noexcept;

} // namespace ingot
