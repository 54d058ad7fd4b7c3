#pragma once

#include <ingot/device.h>
#include <ingot/reflection.h>

#include <memory>

namespace ingot {

enum class Listing {
  /// LLVM IR as the code generator gets it: vectorised, on the CPU.
  DeviceIR,
  /// Assembly, or PTX.
  Assembly,
};

/// One kernel of a library, with its function constants applied.
class INGOT_API Kernel {
public:
  Kernel() = default;

  Device device() const;
  /// Its arguments and limits.
  const KernelInfo& info() const;
  const std::string& name() const { return info().name; }

  /// Generates machine code now, for whole threadgroups of this size (by default, the largest) and with every
  /// argument in a buffer. Otherwise a launch generates what it needs.
  void prepare(std::optional<Size> threadgroup = {}) const;
  /// The code that prepare() generates, as text.
  std::string list(Listing listing, std::optional<Size> threadgroup = {}) const;

  explicit operator bool() const { return pipeline_ != nullptr; }

private:
  friend runtime::Access;

  std::shared_ptr<runtime::Pipeline> pipeline_;
};

} // namespace ingot
