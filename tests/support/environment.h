// Linking this also gives the tests a kernel cache of their own, in a temporary folder.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ingot::test {

/// Removed, with all in it, at the end of its life.
class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  /// Writes a file, and the folders above it. Returns its path.
  std::string write(const std::string& name, std::string_view bytes) const;

private:
  std::filesystem::path path_;
};

std::string contentsOf(const std::filesystem::path& file);

/// Sets an environment variable for its own life.
class ScopedVariable {
public:
  ScopedVariable(std::string name, const std::string& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ~ScopedVariable();

private:
  std::string name_;
  std::optional<std::string> previous_;
};

struct ProgramResult {
  /// The exit status, or minus the signal that ended it.
  int status;
  std::string out;
  std::string err;
};

/// Runs a program to its end, with no shell.
ProgramResult runProgram(std::vector<std::string> arguments);

} // namespace ingot::test
