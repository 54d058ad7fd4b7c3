// The contract that a device fulfils. Everything that reaches it has been validated, nothing that reaches it
// is empty, and any of it may be called from several threads at once.
#pragma once

#include "core/program.h"
#include "runtime/launch.h"
#include "runtime/product.h"
#include "runtime/timeline.h"

#include <ingot/buffer.h>
#include <ingot/kernel.h>
#include <ingot/options.h>

#include <chrono>
#include <functional>
#include <memory>

namespace ingot::runtime {

struct DeviceState;

/// One allocation, or memory of the caller's.
class Memory {
public:
  Memory(Device& device, uint64_t address, uint64_t size, Storage storage)
      : device(device), address(address), size(size), storage(storage) {}
  virtual ~Memory() = default;

  /// Readies an allocation, new or from the pool, for its next user, with zeros in its first `zeroed` bytes.
  virtual void reset(uint64_t zeroed) = 0;
  /// Of shared storage only. A discrete GPU makes its mirror at the first call.
  virtual std::byte* hostPointer() = 0;
  /// These block until they are done, and wait for no queue.
  virtual void read(uint64_t offset, std::span<std::byte> destination) = 0;
  virtual void write(uint64_t offset, std::span<const std::byte> source) = 0;
  virtual void* nativeHandle() { return reinterpret_cast<void*>(address); }

  Device& device;
  /// As kernels see it.
  const uint64_t address;
  const uint64_t size;
  const Storage storage;
};

struct Region {
  std::shared_ptr<Memory> memory;
  uint64_t offset;
  uint64_t size;
};

inline Region regionOf(const Operand& operand) {
  return {operand.memory, operand.address - operand.memory->address, operand.size};
}

/// A kernel with its function constants applied.
class Pipeline {
public:
  Pipeline(Device& device, KernelInfo info) : device(device), info(std::move(info)) {}
  virtual ~Pipeline() = default;

  virtual void prepare(Size threadgroup) = 0;
  virtual std::string list(Listing listing, Size threadgroup) = 0;

  Device& device;
  const KernelInfo info;
};

/// A library.
class Program {
public:
  explicit Program(Device& device) : device(device) {}
  virtual ~Program() = default;

  virtual const LibraryInfo& info() const = 0;
  virtual const std::vector<std::string>& kernelNames() const { return info().kernelNames; }
  /// `name` is one of info().kernelNames. Asking again is cheap.
  virtual std::shared_ptr<Pipeline> pipeline(const std::string& name, const FunctionConstants& constants) = 0;

  Device& device;
};

/// The device's own object for a Texture.
class NativeTexture {
public:
  virtual ~NativeTexture() = default;

  virtual uint64_t resourceId() const = 0;
};

struct Interval {
  std::chrono::steady_clock::time_point start;
  std::chrono::duration<double> duration;
};

/// Commands, done in order. A queue may hold them back until flush() or wait(), but only a bounded number. It
/// keeps a command's Pipeline and Memory alive until the command has finished, and lets go by the next
/// wait(). Its destructor, which may be called from one of its own host functions, lets the commands finish.
class Queue {
public:
  virtual ~Queue() = default;

  virtual void launch(const Launch& launch) = 0;
  virtual void copy(const Region& destination, const Region& source) = 0;
  virtual void fill(const Region& destination, uint8_t value) = 0;
  /// Only if Device::canMultiply said so.
  virtual void multiply(const Product&) {}
  /// `function` does not throw, sees shared memory up to date, and may use the API, but not wait for this
  /// queue.
  virtual void call(std::function<void()> function) = 0;
  /// Holds back later commands, and blocks no thread.
  virtual void waitFor(std::shared_ptr<Timeline> timeline, uint64_t value) = 0;

  /// Bracket one launch, product, copy or fill. `report` is called, in order, by the end of the next wait().
  virtual void beginTiming() = 0;
  virtual void endTiming(std::function<void(Interval)> report) = 0;

  virtual void flush() = 0;
  /// Blocks until the commands so far have finished. It leaves their errors to check().
  virtual void wait() = 0;
  /// Called before the destructor, so that errors are not lost. It waits as far as is sure to end: not from
  /// one of this queue's host functions, and not for an event.
  virtual void finish() {}
  /// Throws, once, the first error of the finished commands. It is cheap and does not block.
  virtual void check() = 0;
  /// Whether all commands have finished; false too where it would cost something to find out.
  virtual bool isKnownIdle() { return false; }
  virtual void* nativeHandle() = 0;
};

/// Lives until the process ends.
class Device {
public:
  explicit Device(DeviceInfo info);
  virtual ~Device();

  virtual std::shared_ptr<Program> compile(Source source, const CompileOptions& options) = 0;

  /// Aligned to at least 256 bytes; null if there is no room. The runtime pools these.
  virtual std::unique_ptr<Memory> allocate(uint64_t size, Storage storage) = 0;
  virtual std::unique_ptr<Memory> wrap(void* data, uint64_t size) = 0;
  virtual std::unique_ptr<Memory> wrapNative(void* handle, uint64_t size) = 0;

  /// Null if its kernels sample in software, straight from the texture's buffer.
  virtual std::unique_ptr<NativeTexture> makeTexture(const Texture&) { return nullptr; }
  /// By default the state itself, packed for sampling in software.
  virtual uint64_t samplerId(const Sampler& sampler);

  /// Whether it has a matrix product of its own for this one. If not, a portable kernel is launched.
  virtual bool canMultiply(const Product&) { return false; }
  virtual bool takesEpilogues() const { return false; }

  virtual std::unique_ptr<Queue> makeQueue() = 0;
  /// See Stream::wrapNative.
  virtual std::unique_ptr<Queue> wrapQueue(void* handle) = 0;

  const DeviceInfo info;
  const std::unique_ptr<DeviceState> state;
};

} // namespace ingot::runtime
