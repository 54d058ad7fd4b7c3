#pragma once

#include "devices/metal/apple.h"
#include "runtime/device.h"

namespace ingot::metal {

class Pipeline final : public runtime::Pipeline {
public:
  Pipeline(runtime::Device& device, KernelInfo info, NS::SharedPtr<MTL::ComputePipelineState> state)
      : runtime::Pipeline(device, std::move(info)), state(std::move(state)) {}

  /// Metal has compiled for every threadgroup size already.
  void prepare(Size) override {}
  std::string list(Listing, Size) override {
    throw DeviceError("metal: Apple's compiler shows no generated code");
  }

  const NS::SharedPtr<MTL::ComputePipelineState> state;
};

/// Hands the source to Apple's compiler, which has a cache of its own.
std::shared_ptr<runtime::Program> makeProgram(runtime::Device& device, MTL::Device& native,
                                              const Source& source, const CompileOptions& options);

} // namespace ingot::metal
