#include "library.h"

#include "values.h"

#include <fmt/format.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace ingot::python {
namespace {

bool isOnDisk(const std::pair<const std::string, std::string>& file) {
  return (std::ostringstream() << std::ifstream(file.first, std::ios::binary).rdbuf()).str() == file.second;
}

FunctionConstants toConstants(const std::string& kernel, const nb::dict& values) {
  FunctionConstants constants;
  for (auto [key, value] : values) {
    try {
      unsigned index = 0;
      if (!nb::isinstance<nb::str>(key) && !nb::try_cast(key, index))
        throw Refusal("is neither a name nor an index");
      auto& scalars = nb::isinstance<nb::str>(key) ? constants[nb::cast<std::string>(key)] : constants[index];
      for (nb::handle item : nb::len_hint(value) > 0 ? nb::tuple(value) : nb::make_tuple(value))
        scalars.push_back(toNumber(item));
    } catch (const Refusal& refusal) {
      throw ArgumentError(
          fmt::format("{}: function constant {} {}", kernel, nb::repr(key).c_str(), refusal.what()));
    }
  }
  return constants;
}

} // namespace

const Device& cpuDevice() {
  static const Device device("cpu");
  return device;
}

PortableLibrary::PortableLibrary(std::string source, std::string path, CompileOptions options,
                                 bool followsTorch)
    : source(std::move(source)), path(std::move(path)), options(std::move(options)),
      followsTorch(followsTorch) {
  onCpu = on(cpuDevice());
  this->options.files = onCpu.includedFiles();
}

Library PortableLibrary::on(const Device& device) const {
  if (onCpu && device == cpuDevice())
    return onCpu;
  nb::gil_scoped_release release;
  // Without the copies of its files, it is the library that the cache already holds.
  CompileOptions effective = options;
  if (options.files && std::ranges::all_of(*options.files, isOnDisk))
    effective.files.reset();
  return {device, source, effective, path};
}

PortableKernel::PortableKernel(nb::object library, const std::string& name, const nb::dict& constants)
    : recipe_(nb::make_tuple(library, name, constants)), library_(nb::cast<const PortableLibrary*>(library)),
      name_(name), constants_(toConstants(name, constants)) {
  info_ = &on(cpuDevice()).info();
  for (const ArgumentInfo& argument : info_->arguments) {
    if (argument.kind == ArgumentInfo::Kind::Buffer) {
      parameters_.resize(std::max<size_t>(parameters_.size(), argument.index + 1));
      parameters_[argument.index] = &argument;
    }
  }
}

const Kernel& PortableKernel::on(const Device& device) {
  for (const auto& [known, kernel] : kernels_)
    if (known == device)
      return kernel;
  Library library = library_->on(device);
  Kernel kernel = [&] {
    nb::gil_scoped_release release;
    return library.kernel(name_, constants_);
  }();
  return kernels_.emplace_back(device, std::move(kernel)).second;
}

} // namespace ingot::python
