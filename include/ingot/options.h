#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace ingot {

struct CompileOptions {
  std::map<std::string, std::string> defines;
  std::vector<std::string> includeDirs;
  /// Files held in memory, by path. They are found before those on disk.
  std::map<std::string, std::string> headers;
  /// As `__METAL_VERSION__` spells it: 320 is MSL 3.2.
  unsigned languageVersion = 320;
  bool fastMath = false;
  bool boundsChecks = true;
  /// Report races, uninitialised reads and other faults. CPU only.
  bool sanitize = false;
  /// Keep source lines in the machine code, for a debugger.
  bool debugInfo = false;
  /// Print what kernels pass to `os_log` on standard error, as Apple's `-fmetal-enable-logging`.
  bool logging = false;
  /// If given, it stands in for the disk: all that Library::includedFiles() gave for the same source and
  /// options.
  std::optional<std::map<std::string, std::string>> files;
};

using ConstantScalar = std::variant<bool, int64_t, uint64_t, double>;

/// Function constants, by name or index. A value has one scalar for each component, and is converted to the
/// declared type, range-checked.
using FunctionConstants = std::map<std::variant<std::string, unsigned>, std::vector<ConstantScalar>>;

} // namespace ingot
