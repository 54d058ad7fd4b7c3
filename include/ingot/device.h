#pragma once

#include <ingot/export.h>
#include <ingot/fwd.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ingot {

struct DeviceInfo {
  enum class Kind { Cpu, Cuda, Metal };

  Kind kind = Kind::Cpu;
  /// Among the devices of its kind.
  unsigned index = 0;
  /// What Device's constructor takes: "cpu", "cuda:0", "metal".
  std::string name;
  /// The maker's name for it.
  std::string model;
  /// What code is generated for, such as "znver3" or "sm_90".
  std::string architecture;
  /// Worker threads or multiprocessors.
  unsigned computeUnits = 0;
  uint64_t memory = 0;
  /// Whether kernels address the host's memory directly.
  bool hasUnifiedMemory = true;
};

struct MemoryUsage {
  /// Bytes in buffers and heaps that are alive.
  uint64_t active = 0;
  /// Bytes kept for reuse.
  uint64_t pooled = 0;
  uint64_t peak = 0;
};

class INGOT_API Device {
public:
  /// The device that INGOT_DEVICE names; without it, a GPU if there is one, else the CPU.
  Device();
  /// "cpu", "cuda", "cuda:1" or "metal". Throws DeviceError, with the reason, if it is not there.
  explicit Device(std::string_view name);

  static std::vector<Device> all();
  /// Compiles for a kind of device ("cuda") that this machine need not have. It cannot allocate or run.
  static Device compileOnly(std::string_view name);

  const DeviceInfo& info() const;
  const std::string& name() const { return info().name; }

  /// The stream that all users of this device share.
  Stream stream() const;

  MemoryUsage memoryUsage() const;
  /// Gives pooled memory back to the system.
  void trim() const;

  bool operator==(const Device& other) const { return device_ == other.device_; }
  bool operator!=(const Device& other) const { return !(*this == other); }

private:
  friend runtime::Access;
  explicit Device(runtime::Device* device) : device_(device) {}

  runtime::Device* device_;
};

/// Ingot's version, such as "0.1.0".
INGOT_API const char* version();

} // namespace ingot
