#include "support/device_test.h"

#include <cstdio>

namespace ingot::test {
namespace {

using testing::ElementsAre;

/// Each test runs with and without page tracking.
class SharedBuffers : public DeviceTest {
protected:
  template <typename Test>
  void eitherWay(const Test& test) {
    for (const char* tracks : {"1", "0"}) {
      SCOPED_TRACE(std::string("INGOT_TRACK_PAGES=") + tracks);
      const ScopedVariable tracking("INGOT_TRACK_PAGES", tracks);
      device.trim();
      test();
      stream.wait();
    }
  }

  Kernel addToEven(const std::string& type) const {
    return kernel("kernel void add(device " + type +
                  "* data, uint i [[thread_position_in_grid]]) { data[2 * i] += 3; }");
  }

  template <typename T>
  void expectBothSidesKept(const std::string& type, bool launchesAgain) {
    const Kernel add = addToEven(type);
    constexpr size_t count = 20'000;
    const Buffer shared = zeros<T>(count);
    T* data = shared.data<T>();
    stream.launch(add, count / 2, shared);
    stream.flush();
    for (size_t i = 1; i < count; i += 2)
      data[i] = 7;
    if (launchesAgain)
      stream.launch(add, count / 2, shared);
    stream.wait();

    std::vector<T> expected(count, 7);
    for (size_t i = 0; i < count; i += 2)
      expected[i] = launchesAgain ? 6 : 3;
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), data)) << type;
    const Buffer seenByDevice = zeros<T>(count);
    stream.copy(seenByDevice, shared);
    EXPECT_TRUE(read<T>(seenByDevice) == expected) << type;
  }
};

INGOT_ON_EVERY_DEVICE(SharedBuffers);

TEST_P(SharedBuffers, KeepWhatTheHostWroteBetweenResultsWhileWorkWasInFlight) {
  eitherWay([&] {
    expectBothSidesKept<uint8_t>("uchar", false);
    expectBothSidesKept<uint16_t>("ushort", false);
    expectBothSidesKept<uint32_t>("uint", false);
  });
}

TEST_P(SharedBuffers, KeepResultsThatHaveNotComeBackWhenTheHostsWritesGoUp) {
  eitherWay([&] {
    expectBothSidesKept<uint8_t>("uchar", true);
    expectBothSidesKept<uint32_t>("uint", true);
  });
}

TEST_P(SharedBuffers, WorkWithFreadAndFwrite) {
  const Kernel add = addToEven("uchar");
  eitherWay([&] {
    const Buffer shared = zeros<char>(5 << 20);
    char* data = shared.data<char>();
    stream.launch(add, 1, shared);
    stream.wait();

    std::FILE* file = std::tmpfile();
    std::setvbuf(file, nullptr, _IONBF, 0);
    std::fputs("abcd", file);
    std::rewind(file);
    ASSERT_EQ(std::fread(data + (3 << 20), 1, 4, file), 4);
    stream.launch(add, 2, Argument(shared, 3 << 20));
    stream.wait();
    std::rewind(file);
    ASSERT_EQ(std::fwrite(data + (3 << 20), 1, 4, file), 4);

    char text[5] = "";
    std::rewind(file);
    EXPECT_EQ(std::fread(text, 1, 4, file), 4);
    EXPECT_STREQ(text, "dbfd");
    std::fclose(file);
  });
}

TEST_P(SharedBuffers, MayBeAskedForTheirPointerWhileWorkIsInFlight) {
  const Kernel add = addToEven("uint");
  eitherWay([&] {
    const Buffer shared = buffer<uint32_t>({1, 2, 3, 4});
    for (int i = 0; i < 100; ++i)
      stream.launch(add, 2, shared);
    uint32_t* data = shared.data<uint32_t>();
    data[1] = 9;
    stream.wait();
    EXPECT_THAT(std::vector(data, data + 4), ElementsAre(301, 9, 303, 4));
  });
}

} // namespace
} // namespace ingot::test
