#include "devices/cuda/device.h"

#include "compiler/cuda/compile.h"
#include "core/arithmetic.h"
#include "devices/cuda/mover.h"
#include "devices/cuda/queue.h"

#include <fmt/format.h>

namespace ingot::cuda {
namespace {

Properties propertiesOf(int index, int driverVersion) {
  Properties properties{.driverVersion = driverVersion};
  driver().device(&properties.device, index);
  const auto attribute = [&](Attribute which) {
    int value = 0;
    driver().deviceAttribute(&value, which, properties.device);
    return static_cast<unsigned>(value);
  };
  properties.architecture = 10 * attribute(Attribute::MajorVersion) + attribute(Attribute::MinorVersion);
  properties.multiprocessors = attribute(Attribute::Multiprocessors);
  driver().deviceMemory(&properties.memory, properties.device);
  return properties;
}

DeviceInfo describe(unsigned index, const Properties& properties) {
  char model[256] = "";
  driver().deviceName(model, sizeof model, properties.device);
  return {.kind = DeviceInfo::Kind::Cuda,
          .index = index,
          .name = fmt::format("cuda:{}", index),
          .model = model,
          .architecture = fmt::format("sm_{}", properties.architecture),
          .computeUnits = properties.multiprocessors,
          .memory = properties.memory,
          .hasUnifiedMemory = false};
}

class Device final : public runtime::Device {
public:
  Device(unsigned index, const Properties& properties)
      : runtime::Device(describe(index, properties)), context_(properties), mover_(makeMover(context_)),
        generator_(makeGenerator(context_)) {}

  std::shared_ptr<runtime::Program> compile(Source source, const CompileOptions& options) override {
    return portable::makeProgram(*this, *generator_, std::move(source), options);
  }

  std::unique_ptr<runtime::Memory> allocate(uint64_t size, Storage storage) override {
    try {
      return makeMemory(size, storage);
    } catch (const OutOfMemoryError&) {
      return nullptr;
    }
  }

  std::unique_ptr<runtime::Memory> wrap(void* data, uint64_t size) override {
    std::unique_ptr<Memory> memory = makeMemory(size, Storage::Shared);
    memory->mirror({static_cast<std::byte*>(data), size});
    return memory;
  }

  std::unique_ptr<runtime::Memory> wrapNative(void* handle, uint64_t size) override {
    const std::shared_ptr<std::byte> borrowed(std::shared_ptr<void>(), static_cast<std::byte*>(handle));
    return std::make_unique<Memory>(*this, context_, *mover_, borrowed, size, Storage::Private);
  }

  bool canMultiply(const runtime::Product& product) override { return cublas_.canMultiply(product); }

  std::unique_ptr<runtime::Queue> makeQueue() override {
    return std::make_unique<Queue>(context_, cublas_, std::nullopt);
  }
  std::unique_ptr<runtime::Queue> wrapQueue(void* handle) override {
    return std::make_unique<Queue>(context_, cublas_, static_cast<CUstream>(handle));
  }

private:
  std::unique_ptr<Memory> makeMemory(uint64_t size, Storage storage) {
    return std::make_unique<Memory>(*this, context_, *mover_, mover_->allocate(roundUp(size, mergeAlignment)),
                                    size, storage);
  }

  Context context_;
  Cublas cublas_{context_};
  const std::unique_ptr<Mover> mover_;
  const std::unique_ptr<portable::CodeGenerator> generator_;
};

} // namespace

std::vector<std::unique_ptr<runtime::Device>> discoverDevices() {
  int version = 0, count = 0;
  driver().version(&version);
  if (version < oldestDriver)
    throw DeviceError(fmt::format("Ingot needs a driver for CUDA {}.{} or later, but this one is for {}.{}",
                                  oldestDriver / 1000, oldestDriver % 1000 / 10, version / 1000,
                                  version % 1000 / 10));
  driver().init(0);
  driver().deviceCount(&count);

  std::vector<std::unique_ptr<runtime::Device>> devices;
  for (int index = 0; index < count; ++index)
    if (const Properties properties = propertiesOf(index, version);
        properties.architecture >= oldestArchitecture)
      devices.push_back(std::make_unique<Device>(index, properties));
  if (devices.empty())
    throw DeviceError(fmt::format("none of the {} NVIDIA GPUs is sm_{} or later", count, oldestArchitecture));
  return devices;
}

} // namespace ingot::cuda
