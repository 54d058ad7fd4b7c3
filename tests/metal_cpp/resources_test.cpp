#include "metal_cpp/fixture.h"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Resources : public MetalCpp {
protected:
  MTL::Heap* heap(MTL::HeapType type) {
    auto* descriptor = required(MTL::HeapDescriptor::alloc()->init());
    descriptor->setType(type);
    descriptor->setSize(1024);
    descriptor->setStorageMode(shared);
    return required(device->newHeap(descriptor));
  }

  static constexpr auto shared = MTL::StorageModeShared;
};

TEST_F(Resources, KernelsReachBelowTheOffsetAndToTheEndOfTheLastWord) {
  auto* state = pipeline(
      "kernel void k(device char* out, uint i [[thread_position_in_grid]]) { out[int(i) - 1] = i; }");
  MTL::Buffer* out = buffer<char>({9, 9});
  const auto offset = [](auto* encoder) { encoder->setBufferOffset(1, 0); };
  EXPECT_EQ(run(state, out, 4, offset), "");
  EXPECT_THAT(read<char>(out), ElementsAre(0, 1));
  EXPECT_THAT(run(state, out, 5, offset), HasSubstr("out of bounds"));
}

TEST_F(Resources, TheCallersMemoryIsUsedInPlaceAndGivenBack) {
  int value = 1;
  void* givenBack = nullptr;
  MTL::Buffer* wrapped = device->newBuffer(&value, sizeof value, shared,
                                           [&](void* pointer, NS::UInteger) { givenBack = pointer; });
  EXPECT_EQ(run(pipeline("kernel void k(device int* n) { ++*n; }"), wrapped), "");
  EXPECT_EQ(value, 2);
  EXPECT_EQ(givenBack, nullptr);
  wrapped->release();
  EXPECT_EQ(givenBack, &value);
}

TEST_F(Resources, AnAutomaticHeapJoinsThePlacesThatAreGivenBack) {
  MTL::Heap* automatic = heap(MTL::HeapTypeAutomatic);
  MTL::Buffer* parts[4];
  for (MTL::Buffer*& part : parts)
    part = automatic->newBuffer(200, shared);
  EXPECT_EQ(automatic->usedSize(), 1024);
  EXPECT_EQ(automatic->newBuffer(1, shared), nullptr);
  parts[0]->release();
  required(parts[2])->makeAliasable();
  EXPECT_EQ(automatic->maxAvailableSize(256), 256);
  parts[1]->release();
  EXPECT_EQ(required(automatic->newBuffer(768, shared))->heapOffset(), 0);
  EXPECT_EQ(required(parts[3])->heap(), automatic);
}

TEST_F(Resources, BuffersOfAPlacementHeapAlias) {
  MTL::Heap* placement = heap(MTL::HeapTypePlacement);
  MTL::Buffer* whole = required(placement->newBuffer(512, shared, 0));
  EXPECT_EQ(run(pipeline("kernel void k(device int* n) { *n = 5; }"),
                required(placement->newBuffer(4, shared, 256))),
            "");
  EXPECT_EQ(read<int>(whole)[64], 5);
  EXPECT_EQ(placement->newBuffer(512, shared, 768), nullptr);
}

TEST_F(Resources, AddressesLeadOnlyToWhatIsResident) {
  auto* state = pipeline("struct Job { device int* n; }; kernel void k(constant Job& job) { ++*job.n; }");
  MTL::Buffer* n = buffer<int>({0});
  MTL::Buffer* job = buffer<uint64_t>({n->gpuAddress()});
  EXPECT_THAT(run(state, job), HasSubstr("out of bounds"));
  EXPECT_EQ(run(state, job, 1, [&](auto* encoder) { encoder->useResource(n, MTL::ResourceUsageWrite); }), "");

  auto* set =
      required(device->newResidencySet(required(MTL::ResidencySetDescriptor::alloc()->init()), &error));
  set->addAllocation(n);
  set->commit();
  queue->addResidencySet(set);
  EXPECT_EQ(run(state, job), "");
  EXPECT_THAT(read<int>(n), ElementsAre(2));
}

TEST_F(Resources, BlitsReachPrivateStorage) {
  MTL::Buffer* hidden = required(device->newBuffer(4, MTL::ResourceStorageModePrivate));
  MTL::Buffer* shown = buffer<char>({1, 1, 1, 1});
  EXPECT_EQ(hidden->contents(), nullptr);
  MTL::CommandBuffer* commands = queue->commandBuffer();
  MTL::BlitCommandEncoder* blit = commands->blitCommandEncoder();
  blit->fillBuffer(hidden, {1, 2}, 7);
  blit->copyFromBuffer(hidden, 0, shown, 1, 3);
  blit->copyFromBuffer(hidden, 0, shown, 2, 3);
  blit->endEncoding();
  EXPECT_THAT(finish(commands), HasSubstr("offset 2"));
  EXPECT_THAT(read<char>(shown), ElementsAre(1, 0, 7, 7));
}

TEST_F(Resources, TexturesAreSampledAsTheirSamplerSays) {
  MTL::Texture* texture = required(
      device->newTexture(MTL::TextureDescriptor::texture2DDescriptor(MTL::PixelFormatR32Float, 2, 1, false)));
  const float pixels[] = {2, 4};
  texture->replaceRegion({0, 0, 2, 1}, 0, pixels, sizeof pixels);
  auto* descriptor = required(MTL::SamplerDescriptor::alloc()->init());
  descriptor->setMagFilter(MTL::SamplerMinMagFilterLinear);
  descriptor->setSAddressMode(MTL::SamplerAddressModeRepeat);
  MTL::Buffer* out = buffer<float>({0, 0});
  auto* state = pipeline(R"(
    kernel void k(device float* out, texture2d<float> image, sampler filtering, uint i [[thread_position_in_grid]]) {
      out[i] = image.sample(filtering, float2(0.5 + 0.75 * i, 0.5)).x;
    })");
  const auto bind = [&](auto* encoder) {
    encoder->setTexture(texture, 0);
    encoder->setSamplerState(required(device->newSamplerState(descriptor)), 0);
  };
  EXPECT_EQ(run(state, out, 2, bind), "");
  EXPECT_THAT(read<float>(out), ElementsAre(3, 2));
}

TEST_F(Resources, BlitsMoveRegionsOfAMipLevel) {
  MTL::Texture* texture = required(
      device->newTexture(MTL::TextureDescriptor::texture2DDescriptor(MTL::PixelFormatR8Uint, 6, 4, true)));
  EXPECT_EQ(texture->mipmapLevelCount(), 3);
  MTL::Buffer* column = buffer<char>({0, 0});
  MTL::CommandBuffer* commands = queue->commandBuffer();
  MTL::BlitCommandEncoder* blit = commands->blitCommandEncoder();
  blit->copyFromBuffer(buffer<char>({1, 2, 9, 3, 4}), 0, 3, 0, {2, 2, 1}, texture, 0, 1, {1, 0, 0});
  blit->copyFromTexture(texture, 0, 1, {2, 0, 0}, {1, 2, 1}, column, 0, 1, 0);
  blit->endEncoding();
  EXPECT_EQ(finish(commands), "");
  std::vector<char> level(6);
  texture->getBytes(level.data(), 3, {0, 0, 3, 2}, 1);
  EXPECT_THAT(level, ElementsAre(0, 1, 2, 0, 3, 4));
  EXPECT_THAT(read<char>(column), ElementsAre(2, 4));
}

} // namespace
