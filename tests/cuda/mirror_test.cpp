// The logic of coherence, against a "device" in host memory, so that it is tested without a GPU.
#include "devices/cuda/mirror.h"

#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include <unistd.h>

namespace ingot::cuda {
namespace {

constexpr uint64_t size = 3 << 20;
constexpr Span whole{0, size};

struct HostMover : Mover {
  std::shared_ptr<std::byte> allocate(uint64_t bytes) override {
    return {new std::byte[bytes], std::default_delete<std::byte[]>()};
  }
  std::shared_ptr<std::byte> map(std::byte* host, uint64_t) override {
    return {std::shared_ptr<void>(), host};
  }
  void copy(std::byte* destination, const std::byte* source, uint64_t bytes) override {
    std::memcpy(destination, source, bytes);
    bytesVisited += bytes;
  }
  void merge(std::byte* destination, const std::byte* source, std::byte* twin, uint64_t bytes,
             uint32_t unit) override {
    bytesVisited += bytes;
    for (uint64_t start = 0; start < bytes; start += mergeAlignment)
      if (std::memcmp(source + start, twin + start, mergeAlignment) != 0)
        for (uint64_t at = start; at < start + mergeAlignment; at += unit)
          if (std::memcmp(source + at, twin + at, unit) != 0)
            std::memcpy(destination + at, std::memcpy(twin + at, source + at, unit), unit);
  }
  void finish() override {}

  uint64_t bytesVisited = 0;
};

class Mirrors : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override {
    if (GetParam() == "wrapped") {
      mirror.emplace(mover, deviceBytes(), std::as_writable_bytes(std::span(callers)));
    } else {
      mirror.emplace(mover, deviceBytes(), size,
                     GetParam() == "tracked" ? Tracking::IfPossible : Tracking::Off);
      mirror->restart(false);
    }
    if (GetParam() == "tracked" && !mirror->isTracked())
      GTEST_SKIP() << "this kernel cannot track written pages";
    host = reinterpret_cast<uint8_t*>(mirror->host());
  }

  std::byte* deviceBytes() { return reinterpret_cast<std::byte*>(device.data()); }

  void startWork() {
    mirror->upload(whole);
    mirror->expectDeviceWrites();
  }

  HostMover mover;
  std::vector<uint8_t> device = std::vector<uint8_t>(size);
  std::vector<uint8_t> callers = std::vector<uint8_t>(size);
  std::optional<Mirror> mirror;
  uint8_t* host = nullptr;
};

INSTANTIATE_TEST_SUITE_P(, Mirrors, testing::Values("tracked", "untracked", "wrapped"),
                         [](const auto& way) { return way.param; });

TEST_P(Mirrors, KeepWhatTheHostWroteWhileWorkWasInFlight) {
  startWork();
  device[100] = 1;
  host[101] = 2;
  mirror->download(whole, 1);
  EXPECT_EQ(host[100], 1);
  EXPECT_EQ(host[101], 2);
  mirror->upload(whole);
  EXPECT_EQ(device[101], 2);
}

TEST_P(Mirrors, KeepResultsThatHaveNotComeBack) {
  startWork();
  device[100] = 1;
  host[101] = 2;
  mirror->upload(whole);
  EXPECT_EQ(device[100], 1);
  EXPECT_EQ(device[101], 2);
  mirror->download(whole, 1);
  EXPECT_EQ(host[100], 1);
}

TEST_P(Mirrors, NoticeAValueThatIsPutBack) {
  startWork();
  device[7] = 5;
  mirror->download(whole, 1);
  host[7] = 0;
  mirror->upload(whole);
  EXPECT_EQ(device[7], 0);
}

TEST_P(Mirrors, NoticeWhatASystemCallWrites) {
  startWork();
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  ASSERT_EQ(write(ends[1], "abc", 3), 3);
  EXPECT_EQ(read(ends[0], host + size - 3, 3), 3);
  close(ends[0]);
  close(ends[1]);
  mirror->upload(whole);
  EXPECT_EQ(device[size - 1], 'c');
}

TEST_P(Mirrors, UploadOnlyWrittenPagesIfTheyCanTell) {
  mirror->upload(whole);
  mover.bytesVisited = 0;
  host[1 << 20] = 1;
  mirror->upload(whole);
  mirror->upload(whole);
  EXPECT_EQ(device[1 << 20], 1);
  EXPECT_EQ(mover.bytesVisited, mirror->isTracked() ? uint64_t(sysconf(_SC_PAGESIZE)) : 2 * size);
}

TEST_P(Mirrors, AgreeWithOneMemoryAfterAnyOrderOfWritesAndTransfers) {
  // Odd bytes are the host's and even ones the device's, so the two never race.
  std::mt19937 random(7);
  std::vector<uint8_t> expected(size);
  const auto anywhere = [&] { return random() % 300 * 9973 + random() % 32; };
  const auto anySpan = [&] {
    const uint64_t begin = anywhere();
    return Span{begin, begin + 1 + random() % 100'000};
  };
  startWork();
  for (int step = 0; step < 1500; ++step) {
    const uint64_t at = anywhere();
    const auto value = static_cast<uint8_t>(random() % 3);
    switch (random() % 8) {
    case 0:
      mirror->upload(anySpan());
      break;
    case 1:
      mirror->download(anySpan(), 1);
      break;
    case 2:
      mirror->write(at, std::as_bytes(std::span(&value, 1)));
      expected[at] = value;
      break;
    default:
      expected[at] = (at % 2 ? host : device.data())[at] = value;
    }
  }
  mirror->download(whole, 1);
  mirror->upload(whole);
  EXPECT_TRUE(device == expected);
  EXPECT_EQ(std::memcmp(host, expected.data(), size), 0);
}

} // namespace
} // namespace ingot::cuda
