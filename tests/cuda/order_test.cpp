// Accesses are moved together so that one branch checks several. Here a thread copies at random between
// elements of its own that often coincide, in every kind of memory, and must see its own order.
#include "support/device_test.h"

#include <fmt/format.h>

#include <numeric>
#include <random>

namespace ingot::test {
namespace {

INGOT_DEVICE_SUITE(AccessOrder);

constexpr uint32_t threads = 64;
constexpr uint32_t length = 4;
constexpr std::array arrays{"a", "b", "tile", "own", "spare"};

TEST_P(AccessOrder, IsThatOfTheSourceWithinAThread) {
  std::mt19937 random(1);
  std::vector<uint32_t> picks(threads * 3), initial(threads * length);
  std::ranges::generate(picks, [&] { return random() % length; });
  std::iota(initial.begin(), initial.end(), 1);

  for (int round = 0; round < 24 && !HasFailure(); ++round) {
    std::vector memory(arrays.size(), initial);
    std::vector<uint32_t> sums(threads);
    std::string body;
    for (uint32_t step = 0; step < 14; ++step) {
      // Few kinds in one kernel make long batches. Of the seven indices, three are picks and four constants.
      const size_t array = (round + random() % 2) % arrays.size(), index = random() % 7;
      const uint32_t action = random() % 3, condition = random() % 12;
      const std::string element = fmt::format(
          "{}[{}]", arrays[array], index < 3 ? fmt::format("p{}", index) : fmt::to_string(index - 3));
      body += condition < 3 ? fmt::format("if (p{} != 1) ", condition) : "";
      body += action == 0   ? fmt::format("sum = sum * 31 + {};\n", element)
              : action == 1 ? fmt::format("{} = sum + {};\n", element, step)
                            : fmt::format("{} = {};\n", element, 1000 + step);
      for (uint32_t i = 0; i < threads; ++i) {
        uint32_t& value = memory[array][i * length + (index < 3 ? picks[i * 3 + index] : index - 3)];
        if (condition < 3 && picks[i * 3 + condition] == 1)
          continue;
        if (action == 0)
          sums[i] = sums[i] * 31 + value;
        else
          value = action == 1 ? sums[i] + step : 1000 + step;
      }
    }

    SCOPED_TRACE(body);
    const Buffer first = buffer(initial), second = buffer(initial), out = zeros<uint32_t>(threads);
    stream.launch(kernel(R"(
      kernel void k(device uint* a, device uint* b, device const uint* picks, device uint* out,
                    uint i [[thread_index_in_threadgroup]]) {
        threadgroup uint tiles[64][4];
        threadgroup uint* tile = tiles[i];
        uint own[4], spare[4], sum = 0;
        for (uint j = 0; j < 4; ++j) tile[j] = own[j] = spare[j] = i * 4 + j + 1;
        const uint p0 = picks[i * 3], p1 = picks[i * 3 + 1], p2 = picks[i * 3 + 2];
        a += i * 4;
        b += i * 4;
        )" + body + "out[i] = sum; }"),
                  Grid::threads(threads, threads), first, second, buffer(picks), out);
    EXPECT_EQ(read<uint32_t>(out), sums);
    EXPECT_EQ(read<uint32_t>(first), memory[0]);
    EXPECT_EQ(read<uint32_t>(second), memory[1]);
  }
}

} // namespace
} // namespace ingot::test
