#include "support/device_test.h"

namespace ingot::test {
namespace {

class Validation : public DeviceTest {
protected:
  template <typename... Values>
  std::function<void()> launching(std::string_view source, Grid grid, const Values&... values) const {
    return [=, this, compiled = kernel(source)] { stream.launch(compiled, grid, values...); };
  }

  template <typename... Parts>
  static auto isRefused(const Parts&... parts) {
    return throwsWith<ArgumentError>(parts...);
  }

  static constexpr const char* store = "kernel void store(device int* out, constant ulong& n) { *out = n; }";
};
INGOT_ON_EVERY_DEVICE(Validation);

TEST_P(Validation, NamesAMissingArgument) {
  EXPECT_THAT(launching(store, 1, zeros<int>(1)), isRefused("'store'", "'n'", "buffer 1", "missing"));
  EXPECT_THAT(launching(store, 1, Buffer(), 1), isRefused("'out'", "missing"));
}

TEST_P(Validation, RefusesAnArgumentTooMany) {
  EXPECT_THAT(launching(store, 1, zeros<int>(1), 1, 2), isRefused("takes 2", "3 were given"));
}

TEST_P(Validation, RefusesWhatIsTooShortForAReference) {
  EXPECT_THAT(launching(store, 1, zeros<int>(1), zeros<int>(1)), isRefused("'n'", "8 bytes", "has 4"));
  EXPECT_THAT(launching(store, 1, zeros<int>(1), std::array{1}), isRefused("'n'", "8 bytes", "has 4"));
}

TEST_P(Validation, RefusesANumberThatItsTypeCannotHold) {
  EXPECT_THAT(launching(store, 1, zeros<int>(1), -1), isRefused("'n'", "ulong", "-1"));
  EXPECT_THAT(launching(store, 1, zeros<int>(1), 2.5), isRefused("'n'", "ulong", "2.5"));
  EXPECT_THAT(
      launching("kernel void k(device half* out, constant half& x) { *out = x; }", 1, zeros<int>(1), 70000),
      isRefused("'x'", "half", "70000"));
  EXPECT_THAT(
      launching("kernel void k(device float2* out, constant float2& x) { *out = x; }", 1, zeros<int>(2), 1.0),
      isRefused("'x'", "float2"));
}

TEST_P(Validation, RefusesToLetAKernelWriteToAValueOrToReadOnlyMemory) {
  const Buffer out = zeros<int>(1);
  EXPECT_THAT(launching(store, 1, 5, 1), isRefused("'out'", "needs a buffer"));
  EXPECT_THAT(launching(store, 1, Argument(out).readOnly(), 1), isRefused("'out'", "read-only"));
}

TEST_P(Validation, RefusesAnOffsetPastTheEndOrBetweenElements) {
  const Buffer out = zeros<int>(2);
  EXPECT_THAT(launching(store, 1, Argument(out, 12), 1), isRefused("'out'", "offset 12", "8 bytes"));
  EXPECT_THAT(launching(store, 1, Argument(out, 2), 1), isRefused("'out'", "multiple of 4"));
}

TEST_P(Validation, RefusesMoreBytesByValueThanMetalTakes) {
  EXPECT_THAT(launching(store, 1, zeros<int>(1), std::array<char, 4097>{}), isRefused("'n'", "4096", "4097"));
}

TEST_P(Validation, RefusesAThreadgroupThatIsTooLargeOrEmpty) {
  const Buffer out = zeros<int>(1);
  EXPECT_THAT(launching(store, Grid::threads(1, {64, 32}), out, 1), isRefused("1024", "2048"));
  EXPECT_THAT(launching(store, Grid::threads(1, {1ull << 32, 1ull << 32}), out, 1), isRefused("1024"));
  EXPECT_THAT(launching(store, Grid::threads(1, 0), out, 1), isRefused("at least 1"));
  EXPECT_THAT(launching("[[max_total_threads_per_threadgroup(64)]] kernel void k() {}", Grid::threads(1, 65)),
              isRefused("64", "65"));
}

TEST_P(Validation, RefusesAGridWhosePositionsDoNotFitInAUint) {
  EXPECT_THAT(launching(store, Grid::threadgroups(1 << 22, 1024), zeros<int>(1), 1),
              isRefused("4294967295", "4294967296"));
}

TEST_P(Validation, AddsUpThreadgroupMemory) {
  constexpr const char* source = R"(
    kernel void k(device int* out, threadgroup int* given, uint i [[thread_index_in_threadgroup]]) {
      threadgroup int own[2048];
      own[out[i]] = given[i] = i;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      out[i] = own[i] + given[0];
    })";
  EXPECT_THAT(launching(source, 1, zeros<int>(1), Argument::threadgroupMemory(32000)),
              isRefused("32768", "40192"));
  EXPECT_THAT(launching(source, 1, zeros<int>(1)), isRefused("'given'", "threadgroup 0", "missing"));
}

TEST_P(Validation, RefusesToPrepareAKernelThatDeclaresTooMuchThreadgroupMemory) {
  const Kernel large = kernel(R"(
    kernel void k(device int* out, uint i [[thread_index_in_threadgroup]]) {
      threadgroup int own[13000];
      own[out[i]] = i;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      out[i] = own[i];
    })");
  EXPECT_THAT([&] { large.prepare(); }, isRefused("'k'", "32768", "52000"));
}

TEST_P(Validation, RefusesToMixDevices) {
  const Kernel elsewhere = Library(Device::compileOnly("cpu"), "kernel void k() {}").kernel("k");
  EXPECT_THAT([&] { stream.launch(elsewhere, 1); }, isRefused("'k'", "the stream is on " + device.name()));
  if (!isCpu()) {
    EXPECT_THAT(launching(store, 1, Buffer(Device("cpu"), 4), 1), isRefused("buffer on cpu"));
  }
}

TEST_P(Validation, RefusesNullHandles) {
  EXPECT_THAT([&] { stream.launch(Kernel(), 1); }, isRefused("Kernel", "null"));
  EXPECT_THAT([] { Stream().wait(); }, isRefused("Stream", "null"));
  EXPECT_THAT([] { Library().kernel("k"); }, isRefused("Library", "null"));
}

TEST(Devices, IncludeTheCpuAndExplainWhatIsMissing) {
  EXPECT_THAT(Device::all(), testing::Contains(Device("cpu")));
  EXPECT_THAT([] { Device("tpu"); }, throwsWith<DeviceError>("'tpu'", "cpu"));
  EXPECT_THAT([] { Device("cuda:99"); }, throwsWith<DeviceError>("'cuda:99'"));
  const ScopedVariable chosen("INGOT_DEVICE", "cpu");
  EXPECT_EQ(Device(), Device("cpu"));
}

} // namespace
} // namespace ingot::test
