#include "support/device_test.h"

namespace ingot::test {
namespace {

using testing::Each;
using testing::ElementsAre;

INGOT_DEVICE_SUITE(Buffers);

constexpr const char* increment =
    "kernel void increment(device int* data, uint i [[thread_position_in_grid]]) { ++data[i]; }";

TEST_P(Buffers, AreReusedAndYetStartAsZeros) {
  for (const size_t size : {100, 5 << 20}) {
    const uint64_t address = buffer(std::vector<char>(size, 1)).address();
    const Buffer again(device, size);
    EXPECT_EQ(again.address(), address);
    EXPECT_TRUE(read<char>(again) == std::vector<char>(size));
  }
}

TEST_P(Buffers, AreAccountedFor) {
  device.trim();
  const MemoryUsage before = device.memoryUsage();
  Buffer buffer(device, 1 << 20);
  EXPECT_EQ(device.memoryUsage().active, before.active + (1 << 20));
  buffer = {};
  EXPECT_EQ(device.memoryUsage().active, before.active);
  EXPECT_EQ(device.memoryUsage().pooled, 1 << 20);
  device.trim();
  EXPECT_EQ(device.memoryUsage().pooled, 0);
}

TEST_P(Buffers, ShareOnePointerWithTheHost) {
  const Buffer data = zeros<int>(2);
  int* values = data.data<int>();
  for (int round = 1; round < 3; ++round) {
    values[0] = 10 * round;
    stream.launch(kernel(increment), 2, data);
    stream.wait();
    EXPECT_EQ(values[0], 10 * round + 1);
    EXPECT_EQ(values[1], round);
  }
}

TEST_P(Buffers, ThatArePrivateHaveNoPointer) {
  const Buffer data = Buffer::copyOf(device, std::array{1, 2}, Storage::Private);
  EXPECT_THAT([&] { data.data(); }, throwsWith<ArgumentError>("private"));
  EXPECT_THAT(read<int>(data), ElementsAre(1, 2));
}

TEST_P(Buffers, WrapTheCallersMemoryAndKeepItsOwnerWhileInUse) {
  auto values = std::make_shared<std::array<int, 2>>(std::array{1, 2});
  const Event go;
  stream.waitFor(go);
  stream.launch(kernel(increment), 2, Buffer::wrap(device, values->data(), 8, values));
  EXPECT_EQ(values.use_count(), 2);
  go.signal();
  stream.wait();
  EXPECT_THAT(*values, ElementsAre(2, 3));
  EXPECT_EQ(values.use_count(), 1);
}

TEST_P(Buffers, WrapANativeBuffer) {
  const Buffer native(device, 8, Storage::Private);
  stream.launch(kernel(increment), 2, Buffer::wrapNative(device, native.nativeHandle(), 8));
  EXPECT_THAT(read<int>(native), ElementsAre(1, 1));
}

TEST_P(Buffers, RefuseRangesThatDoNotFit) {
  const Buffer data(device, 16);
  char bytes[8]{};
  EXPECT_THAT([&] { data.slice(8, 9); }, throwsWith<ArgumentError>("9 bytes", "offset 8", "16 bytes"));
  EXPECT_THROW(data.slice(8, UINT64_MAX), ArgumentError);
  EXPECT_THROW(data.slice(4, 8).read(bytes, 8, 1), ArgumentError);
  EXPECT_THROW(data.write(bytes, 8, 9), ArgumentError);
}

TEST_P(Buffers, MayBeEmpty) {
  const Buffer empty(device, 0);
  stream.fill(empty, 1);
  stream.copy(empty, Buffer::wrap(device, nullptr, 0));
  EXPECT_THAT(read<int>(empty), testing::IsEmpty());
}

TEST_P(Buffers, ThatDoNotFitAreAnErrorAndNothingMore) {
  for (const uint64_t size : {uint64_t{1} << 50, UINT64_MAX})
    EXPECT_THAT([&] { Buffer(device, size); }, throwsWith<OutOfMemoryError>(std::to_string(size)));
  EXPECT_THAT(read<int>(zeros<int>(3)), Each(0));
}

TEST_P(Buffers, AreFilledAndCopiedInOrder) {
  for (const size_t size : {10, (3 << 20) + 5}) {
    const Buffer source(device, size);
    const Buffer destination(device, size + 2);
    stream.fill(source, 7);
    stream.copy(destination.slice(1, size), source);
    stream.fill(source, 8);
    std::vector<char> expected(size + 2, 7);
    expected.front() = expected.back() = 0;
    EXPECT_TRUE(read<char>(destination) == expected);
  }
}

TEST_P(Buffers, AreNotCopiedOverThemselvesOrToAnotherSize) {
  const Buffer data(device, 16);
  EXPECT_THAT([&] { stream.copy(data, data.slice(0, 4)); }, throwsWith<ArgumentError>("4 bytes", "16"));
  EXPECT_THAT([&] { stream.copy(data.slice(0, 8), data.slice(4, 8)); }, throwsWith<ArgumentError>("overlap"));
}

TEST_P(Buffers, InAHeapAliasAndOutliveItsHandle) {
  Heap heap(device, 1024);
  const Buffer whole = heap.place(0, 512);
  const Buffer part = heap.place(256, 4);
  EXPECT_THAT([&] { heap.place(4, 4); }, throwsWith<ArgumentError>("256", "4"));
  EXPECT_THAT([&] { heap.place(768, 257); }, throwsWith<ArgumentError>("1024"));
  heap = {};
  stream.fill(whole, 0);
  stream.launch(kernel(increment), 1, part);
  EXPECT_EQ(read<int>(whole)[64], 1);
}

} // namespace
} // namespace ingot::test
