#include "support/device_test.h"

namespace ingot::test {
namespace {

using testing::HasSubstr;

INGOT_DEVICE_SUITE(CProgram);

TEST_P(CProgram, RunsWithTheDefaultLibraryBesideIt) {
  const ScopedVariable chosen("INGOT_DEVICE", GetParam());
  const ProgramResult result = runProgram({C_PROGRAM});
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(result.out, "17.5 20.5 40.5 47.5: no error\n");
}

TEST(CProgramFailure, NamesAnUnknownKernel) {
  const ProgramResult result = runProgram({C_PROGRAM, "subtract"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("launchKernel: the library has no kernel 'subtract'; it has add, scale"));
}

TEST(CProgramFailure, NamesTheMissingDefaultLibrary) {
  const TemporaryFolder folder;
  std::filesystem::copy(C_PROGRAM, folder.path() / "program");
  const ScopedVariable libraries("LD_LIBRARY_PATH", INGOT_LIBRARY_FOLDER);
  const ProgramResult result = runProgram({folder.path() / "program"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr(folder.path() / "default.metallib"));
}

TEST(CProgramFailure, NamesAMissingDeviceAndTheLine) {
  const ScopedVariable chosen("INGOT_DEVICE", "cuda:99");
  const ProgramResult result = runProgram({C_PROGRAM});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, testing::ContainsRegex("program.c:[0-9]+: error: metalMalloc: .*cuda"));
}

} // namespace
} // namespace ingot::test
