// What shows only from one process to the next, or from outside one.
#include "cli/command.h"

#include <nlohmann/json.hpp>

#include <fstream>
#include <future>

namespace ingot::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Process : public Command {
protected:
  ProgramResult addTwo() const { return ingot({"run", add, "1,2", "10,10", "-d", "cpu"}); }

  /// Of each event in the trace of addTwo(), its category and the first word of its name.
  std::vector<std::string> tracedEvents() const {
    const ScopedVariable trace("INGOT_TRACE", folder.path() / "trace.json");
    EXPECT_THAT(addTwo(),
                testing::FieldsAre(0, sums, testing::ContainsRegex("launches .*\n +1 .* add_arrays\n")));
    std::vector<std::string> events;
    for (const nlohmann::json& event : nlohmann::json::parse(contentsOf(folder.path() / "trace.json")))
      if (const std::string name = event["name"]; event["ph"] == "X" && event["dur"] > 0)
        events.push_back(event["cat"].get<std::string>() + ' ' + name.substr(0, name.find(' ')));
    return events;
  }

  static constexpr const char* sums = "result = [11, 12]\n";
  const TemporaryFolder cache;
  const ScopedVariable location{"INGOT_CACHE_DIR", cache.path()};
};

TEST_F(Process, CompilesNothingTheSecondTime) {
  EXPECT_THAT(tracedEvents(),
              ElementsAre("compile parse", "compile instantiate", "compile generate", "launch add_arrays"));
  EXPECT_THAT(tracedEvents(),
              ElementsAre("cache parse", "cache instantiate", "cache generate", "launch add_arrays"));
}

#ifdef __x86_64__
TEST_F(Process, RefusesInstructionsThatTheProcessorLacks) {
  if (__builtin_cpu_supports("xop"))
    GTEST_SKIP() << "this processor has XOP";
  const ScopedVariable processor("INGOT_CPU", "bdver2");
  EXPECT_THAT(addTwo(), failsWith("INGOT_CPU", "lacks"));
}
#endif

TEST_F(Process, RepairsADamagedCache) {
  addTwo();
  for (const auto& entry : std::filesystem::recursive_directory_iterator(cache.path()))
    if (entry.is_regular_file())
      std::fstream(entry.path()).seekp(entry.file_size() / 2) << "damage";
  EXPECT_THAT(tracedEvents(), Contains(HasSubstr("compile")).Times(3));
  EXPECT_THAT(tracedEvents(), Contains(HasSubstr("cache")).Times(3));
}

TEST_F(Process, SharesAColdCacheWithSevenOthers) {
  std::vector<std::future<ProgramResult>> runs(8);
  std::ranges::generate(runs, [&] { return std::async(std::launch::async, [&] { return addTwo(); }); });
  for (std::future<ProgramResult>& run : runs)
    EXPECT_THAT(run.get(), prints(sums));
}

TEST_F(Process, KeepsOddNamesAsTextInTheTrace) {
  const ScopedVariable trace("INGOT_TRACE", folder.path() / "trace.json");
  ingot({"check", source("kernel void k() {}", "\"},\\\xff.metal")});
  EXPECT_TRUE(nlohmann::json::accept(contentsOf(folder.path() / "trace.json")));
}

TEST_F(Process, SaysThatItCannotWriteTheTrace) {
  const ScopedVariable trace("INGOT_TRACE", folder.path() / "absent/trace.json");
  EXPECT_THAT(addTwo(), failsWith("INGOT_TRACE", "absent/trace.json"));
}

TEST_F(Process, StopsInGdbAtTheLinesOfAKernel) {
  const std::string file = source("kernel void k(device int* data) {\n"
                                  "  data[1] = data[0] * 3;\n"
                                  "  data[2] = data[3] + 7;\n"
                                  "}\n");
  const ProgramResult session = runProgram({"gdb",
                                            "-nx",
                                            "-batch",
                                            "-ex",
                                            "set breakpoint pending on",
                                            "-ex",
                                            "tbreak kernel.metal:2",
                                            "-ex",
                                            "run",
                                            "-ex",
                                            "until kernel.metal:3",
                                            "-ex",
                                            "continue",
                                            "--args",
                                            INGOT_COMMAND,
                                            "run",
                                            "-g",
                                            "-d",
                                            "cpu",
                                            "-t",
                                            "1",
                                            file,
                                            "1,2,3,4"});
  EXPECT_THAT(session.out,
              testing::ContainsRegex("at [^\n]*kernel.metal:2\n.*at [^\n]*kernel.metal:3\n.*1, 3, 11, 4"))
      << session.err;
}

} // namespace
} // namespace ingot::test
