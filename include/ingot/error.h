#pragma once

#include <ingot/export.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace ingot {

/// The base of everything that Ingot throws.
class INGOT_API Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// One message of the compiler, at the user's own file, line and column (both from 1; 0 if there is none).
struct Diagnostic {
  enum class Severity { Note, Warning, Error };

  Severity severity = Severity::Error;
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
  std::string message;
};

/// Source that does not compile. what() is the text that a compiler would print.
class INGOT_API CompileError : public Error {
public:
  explicit CompileError(const std::string& text, std::vector<Diagnostic> diagnostics = {})
      : Error(text), diagnostics_(std::move(diagnostics)) {}

  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

private:
  std::vector<Diagnostic> diagnostics_;
};

/// A call that was refused before anything ran.
class INGOT_API ArgumentError : public Error {
public:
  using Error::Error;
};

/// A fault in a running kernel, raised at the next wait. The device stays usable.
class INGOT_API KernelError : public Error {
public:
  using Error::Error;
};

/// A device that is missing, or whose driver failed.
class INGOT_API DeviceError : public Error {
public:
  using Error::Error;
};

/// Work that interrupt() stopped.
class INGOT_API Interrupted : public Error {
public:
  using Error::Error;
};

class INGOT_API OutOfMemoryError : public Error {
public:
  using Error::Error;
};

} // namespace ingot
