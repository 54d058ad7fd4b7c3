#pragma once

#include "devices/cuda/context.h"
#include "devices/cuda/mirror.h"
#include "runtime/device.h"

namespace ingot::cuda {

inline constexpr uint32_t widestStoreUnit = 4;

/// What some commands do with one Memory.
struct Use {
  Span touched;
  Span written;
  /// They write only whole aligned units of this many bytes.
  uint32_t storeUnit = widestStoreUnit;

  void include(const Use& other);
};

/// Device memory, with a mirror on the host once its pointer has been asked for.
class Memory final : public runtime::Memory {
public:
  Memory(runtime::Device& device, Context& context, Mover& mover, std::shared_ptr<std::byte> bytes,
         uint64_t size, Storage storage);

  static Memory& of(const std::shared_ptr<runtime::Memory>& memory) { return static_cast<Memory&>(*memory); }

  /// Makes it stand for memory of the caller's.
  void mirror(std::span<std::byte> callers);

  void reset(uint64_t zeroed) override;
  std::byte* hostPointer() override;
  void read(uint64_t offset, std::span<std::byte> destination) override;
  void write(uint64_t offset, std::span<const std::byte> source) override;

  std::byte* onDevice(uint64_t offset) const { return bytes_.get() + offset; }
  /// Whether prepare() has to look at every byte that is touched.
  bool isSlowToPrepare() const { return isMirrored_ && !mirror_->isTracked(); }

  /// Before commands start: brings the device what the host has written.
  void prepare(const Use& use);
  /// After they have finished: brings the host what they have written.
  void publish(const Span& written);

private:
  Context& context_;
  Mover& mover_;
  const std::shared_ptr<std::byte> bytes_;

  std::mutex mutex_;
  /// Outlasts reset(), because locking pages is slow, but then lies idle until it is asked for again.
  std::unique_ptr<Mirror> mirror_;
  std::atomic<bool> isMirrored_ = false;
  bool deviceMayWrite_ = false;
  uint32_t storeUnit_ = widestStoreUnit;
};

} // namespace ingot::cuda
