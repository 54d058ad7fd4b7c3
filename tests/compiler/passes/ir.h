// Runs the shared passes on kernels written as LLVM IR.
#pragma once

#include "core/program.h"

#include <ingot/options.h>

#include <gmock/gmock.h>

#include <string>

namespace ingot::test {

/// `ir` defines @ingot_kernel and may call the primitives. Its parameters become the arguments `a`, `b` and
/// so on.
PortableKernel portable(const std::string& ir, const CompileOptions& options = {});

struct Lowered {
  std::string text;
  std::vector<std::string> objectNames;
  unsigned accesses = 0;
  unsigned checkedAccesses = 0;
};

/// Fails the test unless the result has the specialised form.
Lowered specialized(const PortableKernel& kernel, Variant variant = {.threadgroup = {256, 1, 1}},
                    const CompileOptions& options = {});

std::string textOf(const PortableKernel& kernel);

size_t occurrences(const std::string& text, const std::string& part);

} // namespace ingot::test
