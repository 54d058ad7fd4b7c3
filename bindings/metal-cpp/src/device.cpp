#include "objects.h"

#include <algorithm>

using namespace ingot::mtl;

namespace ingot::mtl {

template <>
struct Implementation<MTL::Architecture> final : MTL::Architecture {
  std::string text;
};

namespace {

/// Devices live as long as the process, so that the objects they make need not retain them.
MTL::Device* objectFor(const Device& device) {
  static std::mutex mutex;
  static auto& objects = *new std::map<std::string, MTL::Device*>;
  const std::scoped_lock lock(mutex);
  MTL::Device*& object = objects[device.name()];
  return object = object ? object : new Implementation<MTL::Device>(device);
}

} // namespace
} // namespace ingot::mtl

namespace MTL {

Device* CreateSystemDefaultDevice() {
  return attempt(nullptr, [] { return objectFor(ingot::Device())->retain(); });
}

NS::Array* CopyAllDevices() {
  return attempt(nullptr, [] {
    std::vector<ingot::Device> devices{ingot::Device()};
    std::ranges::copy_if(ingot::Device::all(), std::back_inserter(devices),
                         [&](const ingot::Device& device) { return device != devices[0]; });
    return makeArray(devices, objectFor)->retain();
  });
}

NS::String* Architecture::name() const {
  return makeString(of(this).text);
}

// Programs choose their tuning by the end of the name, so it ends as that of the family which the device acts
// as.
Architecture* Device::architecture() const {
  auto* architecture = new Implementation<Architecture>;
  architecture->text = of(this).device.info().architecture + "_as_g13g";
  return architecture->autorelease();
}

NS::String* Device::name() const {
  return makeString(of(this).device.info().model);
}
uint64_t Device::registryID() const {
  return std::hash<std::string>()(of(this).device.name());
}
bool Device::hasUnifiedMemory() const {
  return of(this).device.info().hasUnifiedMemory;
}
NS::UInteger Device::maxThreadgroupMemoryLength() const {
  return ingot::maxThreadgroupMemory;
}
NS::UInteger Device::maxBufferLength() const {
  return recommendedMaxWorkingSetSize();
}
uint64_t Device::recommendedMaxWorkingSetSize() const {
  return of(this).device.info().memory / 4 * 3;
}
NS::UInteger Device::currentAllocatedSize() const {
  return of(this).device.memoryUsage().active;
}

bool Device::supportsFamily(GPUFamily family) {
  return (family >= GPUFamilyApple1 && family <= GPUFamilyApple7) ||
         (family >= GPUFamilyMac2 && family <= GPUFamilyMetal3);
}

Size Device::maxThreadsPerThreadgroup() const {
  return {ingot::maxThreadsPerThreadgroup, ingot::maxThreadsPerThreadgroup, ingot::maxThreadsPerThreadgroup};
}

CaptureManager* CaptureManager::sharedCaptureManager() {
  static auto* const manager = new CaptureManager;
  return manager;
}

bool CaptureManager::startCapture(const CaptureDescriptor*, NS::Error** error) {
  return attempt(error, []() -> void* {
    throw ingot::Error(
        "Metal captures are not supported; set INGOT_TRACE=file for a trace that Perfetto opens");
  });
}

} // namespace MTL
