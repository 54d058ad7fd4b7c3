// Long kernels are compiled with less effort, in two degrees.
#include "support/device_test.h"

#include <fmt/format.h>

#include <numeric>

#include <pthread.h>

namespace ingot::test {
namespace {

INGOT_DEVICE_SUITE(LongKernels);

/// On less than the frame of the longest kernel here.
void onSmallStack(std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 20);
  pthread_t thread{};
  const auto run = [](void* function) -> void* {
    return (*static_cast<std::function<void()>*>(function))(), nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST_P(LongKernels, GiveTheResultsOfScalarCode) {
  constexpr uint32_t threads = 150;
  std::vector<uint32_t> in(1024);
  std::iota(in.begin(), in.end(), 7);
  for (const uint32_t steps : {150, 2000}) {
    std::string body;
    for (uint32_t step = 0; step < steps; ++step)
      body += fmt::format(
          "if (x % 3 == {}) x = x * 5 + in[x % 1000]; else {{ out[i * 4 + x % 4] += x; x += 2; }}\n",
          step % 3);

    std::vector<uint32_t> expected(4 * threads);
    for (uint32_t i = 0; i < threads; ++i) {
      for (uint32_t step = 0, x = i; step < steps; ++step) {
        if (x % 3 == step % 3) {
          x = x * 5 + in[x % 1000];
        } else {
          expected[i * 4 + x % 4] += x;
          x += 2;
        }
      }
    }

    const Buffer out = zeros<uint32_t>(expected.size());
    const Kernel compiled = kernel("kernel void k(device uint* out, device const uint* in,"
                                   "uint i [[thread_position_in_grid]]) { uint x = i;\n" +
                                   body + "}");
    onSmallStack([&] {
      stream.launch(compiled, threads, out, buffer(in));
      EXPECT_EQ(read<uint32_t>(out), expected) << steps;
    });
  }
}

} // namespace
} // namespace ingot::test
