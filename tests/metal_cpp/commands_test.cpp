#include "metal_cpp/fixture.h"
#include "support/environment.h"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Commands : public MetalCpp {
protected:
  /// Appends a decimal digit to `n`, so that it spells out the order of launches.
  MTL::CommandBuffer* append(MTL::CommandBuffer* commands, int digit) {
    return encode(commands, appending, n, 1,
                  [&](auto* encoder) { encoder->setBytes(&digit, sizeof digit, 1); });
  }

  MTL::ComputePipelineState* appending =
      pipeline("kernel void k(device int* n, constant int& digit) { *n = *n * 10 + digit; }");
  MTL::Buffer* n = buffer<int>({0});
};

TEST_F(Commands, RunInTheOrderOfCommitOnWhatBuffersHoldThen) {
  MTL::CommandBuffer* second = append(queue->commandBuffer(), 3);
  MTL::CommandBuffer* first = append(queue->commandBuffer(), 2);
  *static_cast<int*>(n->contents()) = 1;
  first->commit();
  EXPECT_EQ(finish(second), "");
  EXPECT_THAT(read<int>(n), ElementsAre(123));
}

TEST_F(Commands, BindingsStayFromOneDispatchToTheNext) {
  MTL::CommandBuffer* commands = queue->commandBuffer();
  MTL::ComputeCommandEncoder* encoder = commands->computeCommandEncoder(MTL::DispatchTypeConcurrent);
  encoder->setBuffer(n, 0, 0);
  encoder->setComputePipelineState(appending);
  encoder->setBuffer(buffer<int>({4, 5}), 0, 1);
  for (const NS::UInteger offset : {0, 4, 4}) {
    encoder->setBufferOffset(offset, 1);
    encoder->dispatchThreadgroups({1, 1, 1}, {1, 1, 1});
    encoder->memoryBarrier(MTL::BarrierScopeBuffers);
  }
  encoder->endEncoding();
  EXPECT_EQ(finish(commands), "");
  EXPECT_THAT(read<int>(n), ElementsAre(455));
}

TEST_F(Commands, HandlersHaveRunWhenTheWaitEnds) {
  MTL::CommandBuffer* commands = append(queue->commandBuffer(), 1);
  std::string calls;
  commands->addScheduledHandler([&](MTL::CommandBuffer*) { calls += 's'; });
  commands->addCompletedHandler([&](MTL::CommandBuffer* done) {
    calls += done->status() == MTL::CommandBufferStatusCompleted ? 'c' : '?';
    calls += std::to_string(read<int>(n)[0]);
  });
  EXPECT_EQ(commands->status(), MTL::CommandBufferStatusNotEnqueued);
  EXPECT_EQ(finish(commands), "");
  EXPECT_EQ(calls, "sc1");
  EXPECT_GT(commands->GPUEndTime(), commands->GPUStartTime());
}

TEST_F(Commands, AHandlerMayCommitToItsOwnQueue) {
  MTL::CommandBuffer* first = append(queue->commandBuffer(), 1);
  MTL::CommandBuffer* second = append(queue->commandBuffer(), 2);
  first->addCompletedHandler([=](MTL::CommandBuffer*) { second->commit(); });
  first->commit();
  second->waitUntilCompleted();
  EXPECT_THAT(read<int>(n), ElementsAre(12));
}

TEST_F(Commands, EventsOrderQueuesAndTheHost) {
  MTL::SharedEvent* event = required(device->newSharedEvent());
  MTL::CommandBuffer* later = required(device->newCommandQueue())->commandBuffer();
  later->encodeWait(event, 2);
  append(later, 2)->commit();
  MTL::CommandBuffer* sooner = queue->commandBuffer();
  sooner->encodeWait(event, 1);
  append(sooner, 1)->encodeSignalEvent(event, 2);
  sooner->commit();

  uint64_t heard = 0;
  event->notifyListener(required(MTL::SharedEventListener::alloc()->init()), 1,
                        [&](MTL::SharedEvent*, uint64_t value) { heard = value; });
  EXPECT_FALSE(event->waitUntilSignaledValue(2, 1));
  event->setSignaledValue(1);
  later->waitUntilCompleted();
  EXPECT_GE(heard, 1);
  EXPECT_THAT(read<int>(n), ElementsAre(12));
}

TEST_F(Commands, KeepWhatTheyUseUntilTheyHaveFinished) {
  const int digit = 6;
  MTL::Buffer* released = device->newBuffer(&digit, sizeof digit, MTL::ResourceStorageModeShared);
  MTL::CommandBuffer* commands = encode(queue->commandBuffer(), appending, n, 1,
                                        [&](auto* encoder) { encoder->setBuffer(released, 0, 1); });
  released->release();
  buffer<int>({9});
  EXPECT_EQ(finish(commands), "");
  EXPECT_THAT(read<int>(n), ElementsAre(6));
  EXPECT_EQ(n->retainCount(), 1);
}

TEST_F(Commands, AFaultIsTheErrorOfItsOwnCommandBufferAlone) {
  MTL::CommandBuffer* faulty =
      encode(queue->commandBuffer(), pipeline("kernel void k(device int* out) { out[1] = 1; }"), n);
  MTL::CommandBuffer* before = append(queue->commandBuffer(), 1);
  before->commit();
  faulty->commit();
  EXPECT_EQ(finish(append(queue->commandBuffer(), 2)), "");
  EXPECT_EQ(before->error(), nullptr);
  ASSERT_EQ(faulty->status(), MTL::CommandBufferStatusError);
  EXPECT_EQ(faulty->error()->code(), MTL::CommandBufferErrorPageFault);
  EXPECT_THAT(describe(faulty->error()), HasSubstr("'out'"));
}

TEST_F(Commands, WithoutShaderValidationAStrayStoreIsDroppedSilently) {
  const ingot::test::ScopedVariable off("MTL_SHADER_VALIDATION", "0");
  EXPECT_EQ(run(pipeline("kernel void k(device int* out) { out[0] = 4; out[1] = 1; }"), n), "");
  EXPECT_THAT(read<int>(n), ElementsAre(4));
}

TEST_F(Commands, MistakesInEncodingAreErrors) {
  EXPECT_THAT(run(appending, n), HasSubstr("'digit' (buffer 1) is missing"));
  EXPECT_THAT(run(nullptr, n), HasSubstr("setComputePipelineState"));
  EXPECT_THAT(run(appending, n, 1025), HasSubstr("1024"));
  MTL::CommandBuffer* commands = queue->commandBuffer();
  commands->computeCommandEncoder();
  EXPECT_THAT(finish(commands), HasSubstr("endEncoding"));
}

} // namespace
