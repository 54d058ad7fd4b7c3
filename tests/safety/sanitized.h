#pragma once

#include "support/device_test.h"

namespace ingot::test {

/// What the sanitizer says of one launch; empty if it finds nothing. `body` starts on line 1 of source.metal.
/// It has the buffers `in` and `out` of 256 ints, which count from 1, and the thread's `i`, `lane`, `group`
/// and `id`.
inline std::string findings(const std::string& body, const Grid& grid = Grid::threads(64, 64),
                            bool inIsOut = false) {
  const Device device("cpu");
  const Library library(
      device,
      withPrelude("kernel void k(device const int* in, device int* out, threadgroup int* scratch,"
                  "uint i [[thread_index_in_threadgroup]], uint lane [[thread_index_in_simdgroup]],"
                  "uint3 groups [[threadgroup_position_in_grid]], uint3 ids [[thread_position_in_grid]]) {"
                  "const uint group = groups.x, id = ids.x;" +
                  body.substr(body.starts_with('\n')) + "\n}"),
      {.sanitize = true});
  std::vector<int> values;
  while (values.size() < 256)
    values.push_back(static_cast<int>(values.size()) + 1);
  const Buffer out = Buffer::copyOf(device, values);
  const Stream stream(device);
  stream.launch(library.kernel("k"), grid, inIsOut ? out : Buffer::copyOf(device, values), out,
                Argument::threadgroupMemory(256));
  try {
    stream.wait();
  } catch (const KernelError& error) {
    return error.what();
  }
  return "";
}

template <typename... Parts>
auto says(const Parts&... parts) {
  return testing::AllOf(testing::HasSubstr(parts)...);
}

} // namespace ingot::test
