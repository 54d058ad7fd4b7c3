// Threads that divide their index into a plane, a row and a column, with sizes on both sides of a
// SIMD-group's width and indices on both sides of where they wrap.
#include "support/device_test.h"

#include <numeric>

namespace ingot::test {
namespace {

constexpr uint32_t threads = 333;

class RowByRow : public DeviceTest {
protected:
  template <typename T>
  void check(const std::string& type) {
    const Kernel compiled = kernel("using T = " + type + R"(;
      kernel void k(device const uint* in, device uint* out, constant T& start, constant T& planeSize,
                    constant T& width, uint id [[thread_position_in_grid]]) {
        const T i = T(ulong(start) + id), plane = i / planeSize, rest = i % planeSize;
        if (in[id] % 7 == 0)
          return;
        const T row = rest / width, column = rest % width;
        out[id] += 1;
        uint sum = uint(plane);
        for (uint k = 0; k <= in[uint(row) & 15]; ++k)
          sum = sum * 31 + in[uint(column) + k];
        out[id] += sum;
      })");
    std::vector<uint32_t> values(500);
    std::iota(values.begin(), values.end(), 1);
    const Buffer in = buffer(values);

    constexpr T half = std::numeric_limits<std::make_signed_t<T>>::max();
    for (const T start : {T(0), T(45), T(-100), T(half - 100)}) {
      for (const T planeSize : {T(20), T(64), T(150), half}) {
        for (const T width : {T(3), T(31), T(32), T(33), T(100), T(-40)}) {
          std::vector<uint32_t> expected(threads);
          for (uint32_t thread = 0; thread < threads; ++thread) {
            const T i = T(uint64_t(start) + thread), rest = i % planeSize;
            auto sum = uint32_t(i / planeSize);
            for (uint32_t k = 0; k <= values[uint32_t(rest / width) & 15]; ++k) {
              const uint32_t index = uint32_t(rest % width) + k;
              sum = sum * 31 + (index < values.size() ? values[index] : 0);
            }
            expected[thread] = values[thread] % 7 ? sum + 1 : 0;
          }
          const Buffer out = zeros<uint32_t>(threads);
          stream.launch(compiled, threads, in, out, start, planeSize, width);
          ASSERT_EQ(read<uint32_t>(out), expected)
              << type << ' ' << start << ' ' << planeSize << ' ' << width;
        }
      }
    }
  }
};
INGOT_ON_EVERY_DEVICE(RowByRow);

TEST_P(RowByRow, EachThreadRunsOnceWithItsOwnPlace) {
  check<uint32_t>("uint");
  check<int32_t>("int");
  check<uint64_t>("ulong");
  check<int64_t>("long");
}

} // namespace
} // namespace ingot::test
