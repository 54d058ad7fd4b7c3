#include "commands.h"

#include <fmt/format.h>

#include <cstring>

using namespace ingot::mtl;

namespace ingot::mtl {

template <>
struct Implementation<MTL::ComputeCommandEncoder> final : MadeByDevice<MTL::ComputeCommandEncoder>, Encoding {
  using Kind = ArgumentInfo::Kind;

  explicit Implementation(MTL::CommandBuffer* commandBuffer)
      : MadeByDevice(commandBuffer->device()), Encoding(commandBuffer) {}

  Argument& slot(Kind kind, NS::UInteger index) {
    std::vector<Argument>& table = tables[static_cast<size_t>(kind)];
    // Those past Metal's last index share a slot that no kernel reads.
    index = std::min<NS::UInteger>(index, 128);
    if (index >= table.size())
      table.resize(std::max<size_t>(index + 1, 16));
    return table[index];
  }

  /// A program tends to bind the same objects over and over, and one reference to each is enough.
  void bind(Kind kind, NS::UInteger index, const NS::Object* object, const Argument& argument) {
    const NS::Object*& recent = recentlyKept[reinterpret_cast<uintptr_t>(object) / 64 % recentlyKept.size()];
    if (object && std::exchange(recent, object) != object)
      target.keep(object);
    slot(kind, index) = argument;
  }

  void dispatch(const Grid& grid) {
    if (!pipeline || grid.threadgroup->count() > pipeline->maxThreads) {
      return target.guard([&] {
        throw ArgumentError(
            !pipeline
                ? "a dispatch was encoded before setComputePipelineState"
                : fmt::format("kernel '{}': a threadgroup may have at most {} threads, but has {}",
                              pipeline->kernel.name(), pipeline->maxThreads, grid.threadgroup->count()));
      });
    }
    const KernelInfo& kernel = pipeline->kernel.info();
    const size_t count = kernel.arguments.size() + (kernel.followsAddresses ? resources.size() : 0);
    Argument* const arguments = std::pmr::polymorphic_allocator<Argument>(&target.arena).allocate(count);
    Argument* next = arguments;
    for (const ArgumentInfo& parameter : kernel.arguments) {
      if (const Argument& bound = slot(parameter.kind, parameter.index); bound.kind != Argument::Kind::None)
        std::construct_at(next++, bound)->index = parameter.index;
    }
    if (kernel.followsAddresses)
      next = std::uninitialized_copy(resources.begin(), resources.end(), next);
    target.commands.emplace_back(Dispatch{&pipeline->kernel, grid, {arguments, next}});
  }

  const Implementation<MTL::ComputePipelineState>* pipeline = nullptr;
  /// By Kind. That of the Log, which Ingot binds itself, stays empty.
  std::array<std::vector<Argument>, 5> tables;
  std::vector<Argument> resources;
  std::array<const NS::Object*, 32> recentlyKept{};
};

namespace {

Size sizeOf(MTL::Size size) {
  return {size.width, size.height, size.depth};
}

} // namespace
} // namespace ingot::mtl

namespace MTL {

using Kind = ingot::ArgumentInfo::Kind;
using ingot::Argument;

ComputeCommandEncoder* CommandBuffer::computeCommandEncoder(DispatchType) {
  return (new Implementation<ComputeCommandEncoder>(this))->autorelease();
}

// Even a command buffer with unretained references keeps its pipelines.
void ComputeCommandEncoder::setComputePipelineState(const ComputePipelineState* state) {
  const auto* pipeline = state ? &of(state) : nullptr;
  if (std::exchange(of(this).pipeline, pipeline) != pipeline)
    of(this).target.kept.emplace_back(retained(state));
}

void ComputeCommandEncoder::setBuffer(const Buffer* buffer, NS::UInteger offset, NS::UInteger index) {
  of(this).bind(Kind::Buffer, index, buffer,
                buffer ? Argument(of(buffer).whole, offset) : Argument::memory(nullptr, 0));
}

void ComputeCommandEncoder::setBuffers(const Buffer* const buffers[], const NS::UInteger offsets[],
                                       NS::Range range) {
  for (NS::UInteger index = 0; index < range.length; ++index)
    setBuffer(buffers[index], offsets[index], range.location + index);
}

void ComputeCommandEncoder::setBufferOffset(NS::UInteger offset, NS::UInteger index) {
  of(this).slot(Kind::Buffer, index).offset = offset;
}

void ComputeCommandEncoder::setBytes(const void* bytes, NS::UInteger length, NS::UInteger index) {
  void* copy = length ? std::memcpy(of(this).target.arena.allocate(length, 1), bytes, length) : nullptr;
  of(this).slot(Kind::Buffer, index) = Argument::bytes(copy, length);
}

void ComputeCommandEncoder::setThreadgroupMemoryLength(NS::UInteger length, NS::UInteger index) {
  of(this).slot(Kind::ThreadgroupMemory, index) = Argument::threadgroupMemory(length);
}

void ComputeCommandEncoder::setTexture(const Texture* texture, NS::UInteger index) {
  of(this).bind(Kind::Texture, index, texture, texture ? Argument(of(texture).texture) : Argument());
}

void ComputeCommandEncoder::setTextures(const Texture* const textures[], NS::Range range) {
  for (NS::UInteger index = 0; index < range.length; ++index)
    setTexture(textures[index], range.location + index);
}

void ComputeCommandEncoder::setSamplerState(const SamplerState* sampler, NS::UInteger index) {
  of(this).bind(Kind::Sampler, index, sampler, sampler ? Argument(of(sampler).sampler) : Argument());
}

void ComputeCommandEncoder::useResource(const Resource* resource, ResourceUsage usage) {
  of(this).target.keep(resource);
  of(this).resources.push_back(resourceArgument(resource).readOnly(!(usage & ResourceUsageWrite)));
}

void ComputeCommandEncoder::useResources(const Resource* const resources[], NS::UInteger count,
                                         ResourceUsage usage) {
  for (const Resource* resource : std::span(resources, count))
    useResource(resource, usage);
}

void ComputeCommandEncoder::useHeap(const Heap* heap) {
  of(this).target.keep(heap);
  of(this).resources.push_back(resourceArgument(heap));
}

void ComputeCommandEncoder::dispatchThreads(Size threadsPerGrid, Size threadsPerThreadgroup) {
  of(this).dispatch(ingot::Grid::threads(sizeOf(threadsPerGrid), sizeOf(threadsPerThreadgroup)));
}

void ComputeCommandEncoder::dispatchThreadgroups(Size threadgroupsPerGrid, Size threadsPerThreadgroup) {
  of(this).dispatch(ingot::Grid::threadgroups(sizeOf(threadgroupsPerGrid), sizeOf(threadsPerThreadgroup)));
}

} // namespace MTL
