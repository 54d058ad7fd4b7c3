// These tests use the default device, or that which INGOT_DEVICE names.
#pragma once

#include <Metal/Metal.hpp>

#include <gmock/gmock.h>

class MetalCpp : public testing::Test {
protected:
  static NS::String* text(const std::string& value) {
    return NS::String::string(value.c_str(), NS::UTF8StringEncoding);
  }
  static std::string describe(const NS::Error* failure) {
    return failure ? failure->localizedDescription()->utf8String() : "";
  }

  // What these return belongs to the pool.
  MTL::Library* library(const std::string& source, const MTL::CompileOptions* options = nullptr) {
    return required(device->newLibrary(text("#include <metal_stdlib>\nusing namespace metal;\n" + source),
                                       options, &error));
  }
  MTL::ComputePipelineState* pipeline(MTL::Function* function) {
    return required(device->newComputePipelineState(required(function), &error));
  }
  /// Of the kernel `k`.
  MTL::ComputePipelineState* pipeline(const std::string& source) {
    return pipeline(library(source)->newFunction(text("k")));
  }
  template <typename T>
  MTL::Buffer* buffer(const std::vector<T>& values) {
    return required(
        device->newBuffer(values.data(), values.size() * sizeof(T), MTL::ResourceStorageModeShared));
  }

  template <typename T>
  static std::vector<T> read(MTL::Buffer* source) {
    const T* values = static_cast<const T*>(source->contents());
    const size_t count = source->length() / sizeof(T);
    return {values, values + count};
  }

  using Bind = std::function<void(MTL::ComputeCommandEncoder*)>;

  /// One threadgroup of `threads`, with `out` as buffer 0.
  static MTL::CommandBuffer* encode(MTL::CommandBuffer* commands, MTL::ComputePipelineState* state,
                                    MTL::Buffer* out, NS::UInteger threads = 1, const Bind& bind = {}) {
    MTL::ComputeCommandEncoder* encoder = commands->computeCommandEncoder();
    encoder->setComputePipelineState(state);
    encoder->setBuffer(out, 0, 0);
    if (bind)
      bind(encoder);
    encoder->dispatchThreads({threads, 1, 1}, {threads, 1, 1});
    encoder->endEncoding();
    return commands;
  }

  /// These return the command buffer's error, or nothing.
  static std::string finish(MTL::CommandBuffer* commands) {
    commands->commit();
    commands->waitUntilCompleted();
    return describe(commands->error());
  }
  std::string run(MTL::ComputePipelineState* state, MTL::Buffer* out, NS::UInteger threads = 1,
                  const Bind& bind = {}) {
    return finish(encode(queue->commandBuffer(), state, out, threads, bind));
  }

  template <typename Class>
  Class* required(Class* owned) {
    if (!owned)
      throw std::runtime_error("got null: " + describe(error));
    return owned->autorelease();
  }

  NS::SharedPtr<NS::AutoreleasePool> pool = NS::TransferPtr(NS::AutoreleasePool::alloc()->init());
  NS::Error* error = nullptr;
  MTL::Device* device = required(MTL::CreateSystemDefaultDevice());
  MTL::CommandQueue* queue = required(device->newCommandQueue());
};
