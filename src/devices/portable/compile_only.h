#pragma once

#include "devices/portable/generator.h"

namespace ingot::portable {

/// Generates code for hardware that need not be present.
class CompileOnlyDevice final : public runtime::Device {
public:
  CompileOnlyDevice(DeviceInfo info, const CodeGenerator& generator)
      : runtime::Device(std::move(info)), generator_(generator) {}

  std::shared_ptr<runtime::Program> compile(Source source, const CompileOptions& options) override {
    return makeProgram(*this, generator_, std::move(source), options);
  }

  std::unique_ptr<runtime::Memory> allocate(uint64_t, Storage) override { refuse(); }
  std::unique_ptr<runtime::Memory> wrap(void*, uint64_t) override { refuse(); }
  std::unique_ptr<runtime::Memory> wrapNative(void*, uint64_t) override { refuse(); }
  std::unique_ptr<runtime::Queue> makeQueue() override { refuse(); }
  std::unique_ptr<runtime::Queue> wrapQueue(void*) override { refuse(); }

private:
  [[noreturn]] void refuse() const {
    throw DeviceError("this " + info.name + " device only compiles: it has no buffers or streams");
  }

  const CodeGenerator& generator_;
};

} // namespace ingot::portable
