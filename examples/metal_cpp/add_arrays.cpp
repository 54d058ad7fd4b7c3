// A program written for Apple's metal-cpp. It builds unchanged against Ingot's.
#define NS_PRIVATE_IMPLEMENTATION
#define MTL_PRIVATE_IMPLEMENTATION
#include <Metal/Metal.hpp>

#include <cstdio>

int main() {
  const auto pool = NS::TransferPtr(NS::AutoreleasePool::alloc()->init());
  const auto device = NS::TransferPtr(MTL::CreateSystemDefaultDevice());
  if (!device)
    return 1;

  const char* source = R"(
    kernel void add(device float* sums, constant float& addend, uint i [[thread_position_in_grid]]) {
      sums[i] += addend;
    })";
  NS::Error* error = nullptr;
  const auto library = NS::TransferPtr(
      device->newLibrary(NS::String::string(source, NS::UTF8StringEncoding), nullptr, &error));
  if (!library) {
    std::fprintf(stderr, "%s\n", error->localizedDescription()->utf8String());
    return 1;
  }
  const auto function = NS::TransferPtr(library->newFunction(MTLSTR("add")));
  const auto pipeline = NS::TransferPtr(device->newComputePipelineState(function.get(), &error));

  const float values[] = {1, 2, 3, 4};
  const float addend = 10;
  const auto buffer =
      NS::TransferPtr(device->newBuffer(values, sizeof values, MTL::ResourceStorageModeShared));
  const auto queue = NS::TransferPtr(device->newCommandQueue());
  MTL::CommandBuffer* commands = queue->commandBuffer();
  MTL::ComputeCommandEncoder* encoder = commands->computeCommandEncoder();
  encoder->setComputePipelineState(pipeline.get());
  encoder->setBuffer(buffer.get(), 0, 0);
  encoder->setBytes(&addend, sizeof addend, 1);
  encoder->dispatchThreads({4, 1, 1}, {4, 1, 1});
  encoder->endEncoding();
  commands->commit();
  commands->waitUntilCompleted();

  const auto* sums = static_cast<const float*>(buffer->contents());
  std::printf("%g %g %g %g\n", sums[0], sums[1], sums[2], sums[3]);
}
