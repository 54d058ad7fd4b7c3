#include "support/device_test.h"

#include <sstream>

namespace ingot::test {
namespace {

const char* chosenDevices() {
  return std::getenv("INGOT_TEST_DEVICES");
}

} // namespace

std::vector<std::string> deviceNames() {
  std::istringstream list(chosenDevices() ? chosenDevices() : "cpu,cuda");
  std::vector<std::string> names;
  for (std::string name; std::getline(list, name, ',');)
    names.push_back(name);
  return names;
}

std::string withPrelude(std::string_view source) {
  return "#include <metal_stdlib>\nusing namespace metal;\n#line 1\n" + std::string(source);
}

void DeviceTest::SetUp() {
  try {
    device = Device(GetParam());
  } catch (const DeviceError& error) {
    if (chosenDevices())
      throw;
    GTEST_SKIP() << error.what();
  }
  stream = Stream(device);
}

void DeviceTest::TearDown() {
  if (stream)
    stream.wait();
}

Library DeviceTest::library(std::string_view source, const CompileOptions& options) const {
  return {device, withPrelude(source), options};
}

Kernel DeviceTest::kernel(std::string_view source, const CompileOptions& options,
                          const FunctionConstants& constants) const {
  const Library compiled = library(source, options);
  return compiled.kernel(compiled.kernelNames().at(0), constants);
}

} // namespace ingot::test
