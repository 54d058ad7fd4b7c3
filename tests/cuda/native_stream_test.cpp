#include "devices/cuda/context.h"
#include "support/device_test.h"

namespace ingot::test {
namespace {

using cuda::Call;
using cuda::driver;
using testing::ElementsAre;

class NativeStreams : public DeviceTest {};
INSTANTIATE_TEST_SUITE_P(, NativeStreams, testing::Values("cuda"));

constexpr const char* addSource = "kernel void add(device int* out, constant int& at) { out[at] += 1; }";

TEST_P(NativeStreams, TakeWorkAtOnceAndRaiseItsFaultsAtACheck) {
  cuda::Context context({});
  const cuda::Context::Scope scope(context);
  const auto native = context.makeStream();
  const Stream wrapped = Stream::wrapNative(device, native.get());
  const Kernel add = kernel(addSource);
  const Buffer out = zeros<int>(2);
  for (const int at : {0, 1, 1, 2})
    wrapped.launch(add, 1, out, at);
  driver().synchronizeStream(native.get());
  EXPECT_THAT(out.read<int>(), ElementsAre(1, 2));
  EXPECT_THAT([&] { wrapped.check(); }, throwsWith<KernelError>("out of bounds"));
}

TEST_P(NativeStreams, MayBeCapturedFromTheFirstLaunchOnAndReplayedWhenAllIsReleased) {
  const Call<CUstream, int> beginCapture = "cuStreamBeginCapture_v2";
  const Call<CUstream, CUgraph*> endCapture = "cuStreamEndCapture";
  cuda::Context context({});
  std::shared_ptr<CUstream_st> native;
  {
    const cuda::Context::Scope scope(context);
    native = context.makeStream();
  }
  const Buffer out = zeros<int>(2);
  beginCapture(native.get(), 0);
  {
    const Stream wrapped = Stream::wrapNative(device, native.get());
    wrapped.launch(kernel(addSource), 1, out, 1);
    wrapped.check();
    EXPECT_THAT([&] { wrapped.wait(); }, throwsWith<ArgumentError>("captured"));
  }
  CUgraph graph = nullptr;
  endCapture(native.get(), &graph);

  const cuda::Context::Scope scope(context);
  CUgraphExec instance = nullptr;
  driver().instantiateGraph(&instance, graph, 0);
  for (int i = 0; i < 3; ++i)
    driver().launchGraph(instance, native.get());
  driver().synchronizeStream(native.get());
  EXPECT_THAT(out.read<int>(), ElementsAre(0, 3));
  driver().destroyGraphInstance(instance);
  driver().destroyGraph(graph);
}

} // namespace
} // namespace ingot::test
