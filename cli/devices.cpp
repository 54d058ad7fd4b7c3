#include "commands.h"

namespace ingot::cli {

int devices() {
  const Device preferred;
  for (const Device& device : Device::all()) {
    const DeviceInfo& info = device.info();
    fmt::print("{:<7} {} ({}), {} {}, {:.1f} GiB{}\n", info.name, info.model, info.architecture,
               info.computeUnits, info.kind == DeviceInfo::Kind::Cpu ? "threads" : "multiprocessors",
               double(info.memory) / (1 << 30), device == preferred ? ", the default" : "");
  }
  return 0;
}

} // namespace ingot::cli
