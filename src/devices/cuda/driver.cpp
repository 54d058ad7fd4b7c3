#include "devices/cuda/driver.h"

#include <ingot/error.h>

#include <fmt/format.h>

#include <dlfcn.h>

namespace ingot::cuda {

void* findSymbol(const char* name) {
  static void* const library = [] {
    void* opened = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!opened)
      throw DeviceError(fmt::format("NVIDIA's driver is not installed ({})", dlerror()));
    return opened;
  }();
  return dlsym(library, name);
}

const Driver& driver() {
  static const Driver calls;
  return calls;
}

void fail(const char* call, Status status) {
  const char* reason = nullptr;
  driver().errorString.attempt(status, &reason);
  const std::string message =
      fmt::format("{}: {} (CUDA error {})", call, reason ? reason : "failed", static_cast<int>(status));
  if (status == Status::OutOfMemory)
    throw OutOfMemoryError(message);
  throw DeviceError(message);
}

} // namespace ingot::cuda
