// Python's libraries and kernels belong to no device: they run wherever their arguments live.
#pragma once

#include "errors.h"

#include <ingot/library.h>

#include <deque>

namespace ingot::python {

class PortableLibrary {
public:
  /// Releases the GIL while it compiles, as all of these do.
  PortableLibrary(std::string source, std::string path, CompileOptions options, bool followsTorch);

  Library on(const Device& device) const;

  std::string source;
  std::string path;
  /// It holds every included file, so that it compiles alike later and on another machine.
  CompileOptions options;
  /// Arguments are bound exactly as torch.mps binds them, and so are not checked.
  bool followsTorch;
  Library onCpu;
};

class PortableKernel {
public:
  /// `constants` maps names and indices to numbers or lists of them.
  PortableKernel(nb::object library, const std::string& name, const nb::dict& constants);

  const Kernel& on(const Device& device);
  const PortableLibrary& library() const { return *library_; }
  const KernelInfo& info() const { return *info_; }
  /// Null if the kernel has nothing at that buffer index.
  const ArgumentInfo* parameter(size_t index) const {
    return index < parameters_.size() ? parameters_[index] : nullptr;
  }
  size_t parameterCount() const { return parameters_.size(); }
  /// What to call the constructor with to get the same kernel.
  const nb::tuple& recipe() const { return recipe_; }

private:
  nb::tuple recipe_;
  const PortableLibrary* library_;
  std::string name_;
  FunctionConstants constants_;
  std::deque<std::pair<Device, Kernel>> kernels_;
  const KernelInfo* info_ = nullptr;
  std::vector<const ArgumentInfo*> parameters_;
};

const Device& cpuDevice();

} // namespace ingot::python
