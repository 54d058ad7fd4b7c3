#pragma once

#include "support/device_test.h"

namespace ingot::test {

/// Runs the built `ingot` command on files in a temporary folder.
class Command : public testing::Test {
protected:
  static ProgramResult ingot(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), INGOT_COMMAND);
    return runProgram(std::move(arguments));
  }

  std::string source(std::string_view text, const std::string& name = "kernel.metal") const {
    return folder.write(name, withPrelude(text));
  }

  static auto prints(const testing::Matcher<const std::string&>& out) {
    return testing::FieldsAre(0, out, testing::_);
  }

  template <typename... Parts>
  static auto failsWith(const Parts&... parts) {
    return testing::FieldsAre(testing::Gt(0), testing::_, testing::AllOf(testing::HasSubstr(parts)...));
  }

  const TemporaryFolder folder;
  const std::string add = EXAMPLES_DIR "/add_arrays.metal";
};

} // namespace ingot::test
