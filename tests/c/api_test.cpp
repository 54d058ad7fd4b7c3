#include "c/fixture.h"
#include "support/environment.h"

#include <thread>

namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

void expectFailure(MetalErrorCode actual, MetalErrorCode expected, const char* message) {
  EXPECT_EQ(actual, expected);
  EXPECT_EQ(metalGetLastError(), expected);
  EXPECT_THAT(metalGetLastErrorMessage(), HasSubstr(message));
}

MetalErrorCode launch(const char* name, MetalSize threads, MetalSize threadgroup,
                      std::vector<MetalArgument> arguments) {
  return metalLaunchKernel(name, threads, threadgroup, 0, arguments.data(), arguments.size());
}

TEST_F(CApi, KeepsTheValuesThatCompiledProgramsHold) {
  EXPECT_EQ(MetalErrorMallocFailed, 2);
  EXPECT_EQ(MetalErrorFailedToLocateBuffer, 9);
  EXPECT_EQ(MetalErrorBindArgFailed, 15);
  EXPECT_EQ(MetalErrorCount, 16);
  EXPECT_EQ(Scalar, 1);
}

TEST_F(CApi, AllocatesZeros) {
  EXPECT_THAT(read(allocate<int>(5000), 5000), Each(0));
}

TEST_F(CApi, CopiesAStructAtTheCall) {
  struct {
    float slope;
    int64_t intercept;
  } line{2, 100};
  float* values = allocate<float>(3);
  launchKernel("evaluate", 3, 32, 0, 2, Buffer, values, Scalar, &line);
  line = {};
  EXPECT_THAT(read(values, 3), ElementsAre(100, 102, 104));
}

TEST_F(CApi, GivesThreadgroupMemory) {
  int* values = allocate({1, 2, 3});
  launchKernel("reverse", 3, 3, 16, 1, Buffer, values);
  EXPECT_THAT(read(values, 3), ElementsAre(3, 2, 1));
}

TEST_F(CApi, IgnoresArgumentsThatTheKernelLacks) {
  float* values = allocate({1.0f});
  const float factor = 3;
  launchKernel("scale", 1, 1, 64, 4, Buffer, values, Scalar, &factor, Scalar, &factor, Buffer, values);
  EXPECT_THAT(read(values, 1), ElementsAre(3));
}

TEST_F(CApi, LetsAKernelReachTheWholeAllocation) {
  int* values = allocate<int>(4);
  store(values + 2, -2, 7);
  store(values + 2, 1, 8);
  EXPECT_THAT(read(values, 4), ElementsAre(7, 0, 0, 8));
}

TEST_F(CApi, StartsNothingBeforeTheCommit) {
  float* values = allocate({1.0f});
  const float factor = 2;
  for (const float input : {5.0f, 6.0f, 7.0f}) {
    launchKernel("scale", 1, 1, 0, 2, Buffer, values, Scalar, &factor);
    values[0] = input;
    EXPECT_THAT(read(values, 1), ElementsAre(2 * input));
  }
}

TEST_F(CApi, RecordsThousandsOfLaunchesForOneCommit) {
  float *sum = allocate({0.0f}), *one = allocate({1.0f});
  for (int i = 0; i < 5000; ++i)
    launchKernel("add", 1, 1, 0, 3, Buffer, sum, Buffer, sum, Buffer, one);
  EXPECT_THAT(read(sum, 1), ElementsAre(5000));
}

TEST_F(CApi, KeepsFreedMemoryForRecordedWork) {
  float *out = allocate<float>(1), *input;
  ASSERT_OK(metalMalloc(reinterpret_cast<void**>(&input), 2 * sizeof(float)));
  input[0] = 21;
  launchKernel("add", 1, 1, 0, 3, Buffer, out, Buffer, input, Buffer, input);
  ASSERT_OK(metalFree(input + 1));
  allocate({1.0f, 1.0f});
  EXPECT_THAT(read(out, 1), ElementsAre(42));
}

TEST_F(CApi, LaunchesInThreeDimensionsWithAnArrayByValue) {
  ASSERT_OK(metalLoadLibrarySource(R"(
    kernel void weigh(device int* out, constant int* weights, uint3 at [[thread_position_in_grid]]) {
      out[at.z * 4 + at.y * 2 + at.x] = at.x * weights[0] + at.y * weights[1] + at.z * weights[2];
    })"));
  int* out = allocate<int>(8);
  const int weights[] = {1, 10, 100};
  ASSERT_OK(launch("weigh", {2, 2, 2}, {}, {{Buffer, out}, {Scalar, weights, sizeof weights}}));
  EXPECT_THAT(read(out, 8), ElementsAre(0, 1, 10, 11, 100, 101, 110, 111));
}

TEST_F(CApi, PrefersTheLatestLibrary) {
  int* out = allocate<int>(2);
  store(out, 0, 1);
  const ingot::test::TemporaryFolder folder;
  ASSERT_OK(metalLoadLibrary(
      folder.write("new.metal", "kernel void store(device int* out) { out[1] = 2; }").c_str()));
  store(out, 0, 3);
  EXPECT_THAT(read(out, 2), ElementsAre(1, 2));
}

TEST_F(CApi, MultipliesBatchesWithEitherTranspose) {
  float *a = allocate<float>({1, 2, 3, 4, 5, 6}), *b = allocate<float>({1, 0, 2, 1, 1, 1});
  float *dots = allocate<float>({100, 200}), *outer = allocate<float>(18);
  ASSERT_OK(metalSgemmBatched(false, true, 1, 3, 1, 3, a, b, dots, 2, 2, 1));
  ASSERT_OK(metalSgemmBatched(true, false, 1, 3, 1, 3, a, b, outer, 2, 1, 0));
  EXPECT_THAT(read(dots, 2), ElementsAre(114, 230));
  EXPECT_THAT(read(outer, 18), ElementsAre(1, 0, 2, 2, 0, 4, 3, 0, 6, 4, 4, 4, 5, 5, 5, 6, 6, 6));
}

TEST_F(CApi, RefusesABadProduct) {
  float *a = allocate<float>(6), *c = allocate<float>(4), outside[6];
  constexpr auto refused = MetalErrorMPSMatrixMultiplicationCreationFailed;
  expectFailure(metalSgemmBatched(false, false, 2, 3, 2, 3, a, a, c, 1, 1, 0), refused,
                "needs 3 rows, but it is 2x3");
  expectFailure(metalSgemmBatched(false, true, 2, 3, 2, 3, a, a + 1, c, 1, 1, 0), refused,
                "needs 24 bytes, but its buffer has 20");
  expectFailure(metalSgemmBatched(false, true, 2, 3, 2, 3, outside, a, c, 1, 1, 0),
                MetalErrorFailedToLocateBuffer, "the left operand");
}

TEST_F(CApi, RefusesBadMemory) {
  void* memory = &memory;
  expectFailure(metalMalloc(nullptr, 4), MetalErrorMallocInvalidOutPtr, "null");
  expectFailure(metalMalloc(&memory, 0), MetalErrorMallocFailed, "at least 1 byte");
  expectFailure(metalMalloc(&memory, size_t{1} << 60), MetalErrorMallocFailed, "1152921504606846976");
  EXPECT_EQ(memory, nullptr);
  ASSERT_OK(metalMalloc(&memory, 4));
  expectFailure(metalFree(static_cast<char*>(memory) + 4), MetalErrorFailedToLocateBuffer,
                "not in memory from metalMalloc");
  ASSERT_OK(metalFree(memory));
  expectFailure(metalFree(memory), MetalErrorFailedToLocateBuffer, "has been freed");
}

TEST_F(CApi, RefusesABadLaunch) {
  float *values = allocate<float>(1), factor = 1;
  constexpr MetalSize one{1, 1, 1};
  expectFailure(launch("shrink", one, one, {}), MetalErrorInvalidFunctionName, "no kernel 'shrink'");
  expectFailure(__initKernels(0, "add", "shrink", nullptr), MetalErrorInvalidFunctionName,
                "no kernel 'shrink'");
  expectFailure(launch(nullptr, one, one, {}), MetalErrorInvalidFunctionName, "null");
  expectFailure(launch("scale", one, one, {{Buffer, values}}), MetalErrorBindArgFailed,
                "'factor' (buffer 1) is missing");
  expectFailure(launch("scale", one, one, {{Buffer, values}, {Scalar, nullptr}}), MetalErrorBindArgFailed,
                "null");
  expectFailure(launch("scale", one, one, {{Buffer, &factor}}), MetalErrorFailedToLocateBuffer, "argument 0");
  expectFailure(launch("scale", one, {2048, 1, 1}, {{Buffer, values}, {Scalar, &factor}}),
                MetalErrorBindArgFailed, "2048");
  expectFailure(launch("scale", one, one, std::vector<MetalArgument>(32)), MetalErrorBindArgFailed,
                "32 were given");
}

TEST_F(CApi, RefusesABadLibrary) {
  expectFailure(metalLoadLibrarySource("\nkernel void f() { oops; }"), MetalErrorLibraryCreationFailed,
                ":2:19: error");
  expectFailure(metalLoadLibrary("absent.metallib"), MetalErrorLibraryCreationFailed, "absent.metallib");
  expectFailure(metalLoadLibrary(nullptr), MetalErrorLibraryCreationFailed, "null");
  expectFailure(metalLoadLibraryData(testKernels, testKernelsSize / 2), MetalErrorLibraryCreationFailed,
                "damaged");
}

TEST_F(CApi, ReportsAFaultAtTheWaitAndGoesOn) {
  int* values = allocate<int>(4);
  store(values, 4, 1);
  EXPECT_EQ(metalCommitCommandsAndWait(), MetalErrorExecutionFailed);
  EXPECT_THAT(metalGetLastErrorMessage(),
              AllOf(HasSubstr("out of bounds"), HasSubstr("'store'"), HasSubstr("'values'")));
  store(values, 3, 1);
  EXPECT_THAT(read(values, 4), ElementsAre(0, 0, 0, 1));
}

TEST_F(CApi, KeepsTheLastErrorOfEachThread) {
  metalFree(nullptr);
  std::thread([] {
    EXPECT_EQ(metalGetLastError(), MetalSuccess);
    metalMalloc(nullptr, 1);
  }).join();
  EXPECT_EQ(metalGetLastError(), MetalErrorFailedToLocateBuffer);
  EXPECT_THAT(metalGetLastErrorMessage(), HasSubstr("metalFree"));
}

TEST_F(CApi, ServesSeveralThreads) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([thread] {
      for (int round = 0; round < 100; ++round) {
        int* value;
        ASSERT_OK(metalMalloc(reinterpret_cast<void**>(&value), sizeof(int)));
        store(value, 0, 1000 * thread + round);
        EXPECT_THAT(read(value, 1), ElementsAre(1000 * thread + round));
        ASSERT_OK(metalFree(value));
      }
    });
  }
}

} // namespace
