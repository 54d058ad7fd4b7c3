#include "support/device_test.h"

#include <sstream>

namespace ingot::test {
namespace {

using testing::ElementsAre;

class Logging : public DeviceTest {
protected:
  /// The lines that `body` prints, in each thread `i` of a launch.
  std::vector<std::string> linesFrom(const std::string& body, uint64_t threads = 1, bool logging = true) {
    const Kernel printing = kernel(R"(
        #include <metal_logging>
        constant os_log logger("tests", "logging");
        kernel void print(device int* out, uint i [[thread_position_in_grid]]) { out[0] = 7;)" +
                                       body + "}",
                                   {.logging = logging});
    const Buffer out = zeros<int>(1);
    testing::internal::CaptureStderr();
    stream.launch(printing, threads, out);
    EXPECT_THAT(read<int>(out), ElementsAre(7));
    std::istringstream text(testing::internal::GetCapturedStderr());
    std::vector<std::string> lines;
    for (std::string line; std::getline(text, line);)
      lines.push_back(line);
    return lines;
  }
};
INGOT_ON_EVERY_DEVICE(Logging);

TEST_P(Logging, FormatsScalarsAndVectorsAsPrintfWould) {
  EXPECT_THAT(linesFrom(R"(
      os_log_default.log("100%% plain {}\n");
      logger.log_info("%d %u %#06x %ld %c|%-4i|", -1, -1, 255, -1l << 40, 'k', short(-3));
      logger.log_error("%f %.2f %g %e", 1.5f, 0.25h, -INFINITY, bfloat(1024));
      logger.log_with_type(log_type_fault, "%.1v4hlf %v2hhu", float4(1, 2, 3, 4), uchar2(i, 200));)"),
              ElementsAre("100% plain {}", "-1 4294967295 0x00ff -1099511627776 k|-3  |",
                          "1.500000 0.25 -inf 1.024000e+03", "1.0,2.0,3.0,4.0 0,200"));
}

TEST_P(Logging, LeavesWhatItCannotFormatAsWritten) {
  EXPECT_THAT(linesFrom(R"(logger.log("%s %n %99999d %v4hlf %d %d %", 5);)"),
              ElementsAre("%s %n %99999d %v4hlf 5 %d %"));
}

TEST_P(Logging, EachThreadPrintsItsOwnLine) {
  EXPECT_THAT(linesFrom(R"(if (i % 400 == 3) logger.log_debug("thread %u", i);)", 1000),
              testing::UnorderedElementsAre("thread 3", "thread 403", "thread 803"));
}

TEST_P(Logging, SaysWhenItDropsMessages) {
  std::vector<std::string> lines = linesFrom(R"(logger.log("again");)", 100000);
  ASSERT_GT(lines.size(), 10000);
  EXPECT_THAT(lines.back(), testing::HasSubstr("kernel 'print' logged more than 1048576 bytes"));
  lines.pop_back();
  EXPECT_THAT(lines, testing::Each("again"));
}

TEST_P(Logging, IsSilentUnlessAskedFor) {
  EXPECT_THAT(linesFrom(R"(logger.log("unheard");)", 1, false), testing::IsEmpty());
}

} // namespace
} // namespace ingot::test
