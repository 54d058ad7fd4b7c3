// Which devices there are. A kind is looked for only when it is asked for, so that using the CPU loads no
// driver.
#include "devices/cpu/device.h"
#include "devices/cpu/generator.h"
#include "devices/cuda/device.h"
#include "devices/portable/compile_only.h"
#include "runtime/access.h"
#include "runtime/environment.h"

#include <fmt/format.h>

#include <algorithm>

namespace ingot {
namespace {

using Devices = std::vector<std::unique_ptr<runtime::Device>>;

class Family {
public:
  Family(std::string_view name, DeviceInfo::Kind kind, Devices (*discover)(),
         const portable::CodeGenerator& (*generator)())
      : name(name), kind_(kind), discover_(discover), generator_(generator) {}

  const Devices& devices() {
    const std::lock_guard lock(mutex_);
    if (devices_.empty() && whyAbsent_.empty()) {
      try {
        devices_ = discover_();
      } catch (const DeviceError& error) {
        whyAbsent_ = error.what();
      }
    }
    return devices_;
  }

  runtime::Device& device(std::string_view fullName) {
    for (const auto& device : devices())
      if (fullName == name || fullName == fmt::format("{}:{}", name, device->info.index))
        return *device;
    throw DeviceError(fmt::format(
        "there is no device '{}': {}", fullName,
        devices_.empty() ? whyAbsent_ : fmt::format("the last is {}", devices_.back()->info.name)));
  }

  runtime::Device& compileOnlyDevice() {
    const std::lock_guard lock(mutex_);
    if (!compileOnly_)
      compileOnly_ = std::make_unique<portable::CompileOnlyDevice>(
          DeviceInfo{.kind = kind_, .name = std::string(name)}, generator_());
    return *compileOnly_;
  }

  const std::string_view name;

private:
  const DeviceInfo::Kind kind_;
  Devices (*const discover_)();
  const portable::CodeGenerator& (*const generator_)();

  std::mutex mutex_;
  Devices devices_;
  std::string whyAbsent_;
  std::unique_ptr<runtime::Device> compileOnly_;
};

/// In the order of preference. They are never destroyed, so handles stay good while the process exits.
std::span<Family* const> families() {
  static Family* const all[] = {
      new Family("cuda", DeviceInfo::Kind::Cuda, cuda::discoverDevices, cuda::compileOnlyGenerator),
      new Family("cpu", DeviceInfo::Kind::Cpu, cpu::discoverDevices, cpu::codeGenerator),
  };
  return all;
}

Family& familyOf(std::string_view deviceName) {
  std::vector<std::string_view> known;
  for (Family* family : families()) {
    if (family->name == deviceName.substr(0, deviceName.find(':')))
      return *family;
    known.push_back(family->name);
  }
  throw DeviceError(fmt::format("there is no device '{}': this build of Ingot knows {}", deviceName,
                                fmt::join(known, " and ")));
}

std::string defaultName() {
  if (const auto chosen = runtime::environmentText("INGOT_DEVICE"))
    return *chosen;
  if (!runtime::sanitizesEverything())
    for (Family* family : families())
      if (!family->devices().empty())
        return std::string(family->name);
  return "cpu";
}

} // namespace

Device::Device() : Device(defaultName()) {}

Device::Device(std::string_view name) : device_(&familyOf(name).device(name)) {}

std::vector<Device> Device::all() {
  std::vector<Device> all;
  for (Family* family : families())
    for (const auto& device : family->devices())
      all.push_back(Device(device.get()));
  return all;
}

Device Device::compileOnly(std::string_view name) {
  return Device(&familyOf(name).compileOnlyDevice());
}

} // namespace ingot
