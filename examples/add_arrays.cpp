// Adds two arrays on the default device, then times the same for 100 to 10,000,000 elements.
#include <ingot/ingot.h>

#include <algorithm>
#include <cstdio>

namespace {

std::vector<float> add(const ingot::Kernel& kernel, const std::vector<float>& a,
                       const std::vector<float>& b) {
  const ingot::Device device = kernel.device();
  const ingot::Buffer result(device, a.size() * sizeof(float));
  device.stream().launch(kernel, a.size(), ingot::Buffer::copyOf(device, a), ingot::Buffer::copyOf(device, b),
                         result);
  device.stream().wait();
  return result.read<float>();
}

/// The best of a few calls.
template <typename Function>
double milliseconds(const Function& function) {
  auto best = std::chrono::steady_clock::duration::max();
  for (int i = 0; i < 5; ++i) {
    const auto start = std::chrono::steady_clock::now();
    function();
    best = std::min(best, std::chrono::steady_clock::now() - start);
  }
  return std::chrono::duration<double, std::milli>(best).count();
}

} // namespace

int main() try {
  const ingot::Device device;
  const ingot::Kernel kernel =
      ingot::Library::fromFile(device, EXAMPLES_DIR "/add_arrays.metal").kernel("add_arrays");

  for (const float sum : add(kernel, {1, 2, 3, 4}, {10, 10, 10, 10}))
    std::printf("%g ", sum);
  std::printf("\n\n%10s %20s %20s   on %s\n", "elements", "with copies, ms", "launch and wait, ms",
              device.name().c_str());

  const ingot::Stream stream(device);
  for (size_t count = 100; count <= 10'000'000; count *= 10) {
    const std::vector<float> values(count, 1.5f);
    const ingot::Buffer a = ingot::Buffer::copyOf(device, values);
    const ingot::Buffer b = ingot::Buffer::copyOf(device, values);
    const ingot::Buffer result(device, a.size());
    const double withCopies = milliseconds([&] { add(kernel, values, values); });
    const double alone = milliseconds([&] {
      stream.launch(kernel, count, a, b, result);
      stream.wait();
    });
    std::printf("%10zu %20.4f %20.4f\n", count, withCopies, alone);
  }
} catch (const ingot::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
