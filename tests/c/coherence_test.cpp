// Memory from metalMalloc is used with no notice to the API, which on a discrete GPU must keep two copies
// alike.
#include "c/fixture.h"

#include <cstdio>
#include <numeric>

namespace {

using testing::Each;
using testing::ElementsAre;

using Coherence = CApi;

constexpr int intsInAPage = 1024;

TEST_F(Coherence, HoldsThroughFreadAndFwrite) {
  constexpr size_t count = 1 << 18;
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
  float* values = allocate<float>(count);
  const float factor = 2;
  for (const float first : {1.0f, 5.0f, 9.0f}) {
    std::vector<float> input(count), output(count);
    std::iota(input.begin(), input.end(), first);
    std::rewind(file.get());
    ASSERT_EQ(std::fwrite(input.data(), sizeof(float), count, file.get()), count);
    std::rewind(file.get());
    ASSERT_EQ(std::fread(values, sizeof(float), count, file.get()), count);

    launchKernel("scale", count, 256, 0, 2, Buffer, values, Scalar, &factor);
    ASSERT_OK(metalCommitCommandsAndWait());

    std::rewind(file.get());
    ASSERT_EQ(std::fwrite(values, sizeof(float), count, file.get()), count);
    std::rewind(file.get());
    ASSERT_EQ(std::fread(output.data(), sizeof(float), count, file.get()), count);
    for (float& value : input)
      value *= factor;
    EXPECT_TRUE(output == input);
  }
}

TEST_F(Coherence, KeepsWhatTheHostWritesElsewhereWhileWorkIsInFlight) {
  for (const int distance : {1, 64 * intsInAPage}) {
    int* values = allocate<int>(distance + 1);
    for (int round = 1; round < 20; ++round) {
      store(values, 0, round);
      ASSERT_OK(metalCommitCommands());
      values[distance] = -round;
      ASSERT_OK(metalCommitCommandsAndWait());
      ASSERT_EQ(values[0], round);
      ASSERT_EQ(values[distance], -round);
    }
  }
}

TEST_F(Coherence, KeepsResultsThatTheHostHasNotSeenWhenItWritesMore) {
  for (const int distance : {2, 64 * intsInAPage}) {
    float* values = allocate<float>(distance + 1);
    const float factor = 2;
    for (int round = 1; round < 20; ++round) {
      values[0] = float(round);
      launchKernel("scale", 1, 1, 0, 2, Buffer, values, Scalar, &factor);
      ASSERT_OK(metalCommitCommands());
      values[distance] = float(100 * round);
      launchKernel("add", 1, 1, 0, 3, Buffer, values + 1, Buffer, values, Buffer, values + distance);
      ASSERT_THAT(read(values, 2), ElementsAre(2 * round, 102 * round));
    }
  }
}

TEST_F(Coherence, SeesTheHostPutBackAnEarlierValue) {
  float* value = allocate({3.0f});
  const float factor = 2;
  for (int round = 0; round < 3; ++round) {
    *value = 3;
    launchKernel("scale", 1, 1, 0, 2, Buffer, value, Scalar, &factor);
    EXPECT_THAT(read(value, 1), ElementsAre(6));
  }
}

TEST_F(Coherence, HoldsForProducts) {
  constexpr size_t n = 64;
  float *a = allocate<float>(2 * n * n), *c = a + n * n;
  for (const float value : {1.0f, 2.0f, 3.0f}) {
    std::fill_n(a, 2 * n * n, value);
    ASSERT_OK(metalSgemmBatched(false, false, n, n, n, n, a, a, c, 1, 1, 1));
    EXPECT_THAT(read(c, n * n), Each(n * value * value + value));
  }
}

} // namespace
