// A suite that runs on every device:
//
//     INGOT_DEVICE_SUITE(Sums);
//     TEST_P(Sums, CountOnes) {
//       const Buffer out = zeros<int>(1);
//       stream.launch(kernel("kernel void count(device atomic_int* out) { ... }"), 100, out);
//       EXPECT_THAT(read<int>(out), ElementsAre(100));
//     }
#pragma once

#include "support/environment.h"

#include <ingot/ingot.h>

#include <gmock/gmock.h>

namespace ingot::test {

/// The names in INGOT_TEST_DEVICES, separated by commas, which must then be present; by default cpu and cuda.
std::vector<std::string> deviceNames();

/// `source` after `#include <metal_stdlib>` and `using namespace metal;`, with its own line numbers.
std::string withPrelude(std::string_view source);

/// Skips the test if its device is missing, and fails it if an error is left in the stream.
class DeviceTest : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override;
  void TearDown() override;

  /// These add the prelude. kernel() gives the first kernel of the source.
  Library library(std::string_view source, const CompileOptions& options = {}) const;
  Kernel kernel(std::string_view source, const CompileOptions& options = {},
                const FunctionConstants& constants = {}) const;

  template <typename T>
  Buffer buffer(const std::vector<T>& values) const {
    return Buffer::copyOf(device, values);
  }
  template <typename T>
  Buffer zeros(size_t count) const {
    return {device, count * sizeof(T)};
  }
  /// Waits first.
  template <typename T>
  std::vector<T> read(const Buffer& buffer) const {
    stream.wait();
    return buffer.read<T>();
  }

  bool isCpu() const { return device.info().kind == DeviceInfo::Kind::Cpu; }

  Device device{deviceNames().front()};
  Stream stream;
};

/// Matches a function that throws an `Exception` whose message holds all of `parts`.
template <typename Exception, typename... Parts>
auto throwsWith(const Parts&... parts) {
  return testing::ThrowsMessage<Exception>(testing::AllOf(testing::HasSubstr(parts)...));
}

} // namespace ingot::test

/// Runs the TEST_Ps of a class derived from DeviceTest on every device.
#define INGOT_ON_EVERY_DEVICE(Suite)                                                                         \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(::ingot::test::deviceNames()),                         \
                           [](const auto& device) { return device.param; })

#define INGOT_DEVICE_SUITE(Suite)                                                                            \
  class Suite : public ::ingot::test::DeviceTest {};                                                         \
  INGOT_ON_EVERY_DEVICE(Suite)
