#pragma once

#include <metal_compute.h>

#include <exception>
#include <stdexcept>
#include <string>

namespace ingot::c {

/// An error that knows its code.
struct Failure : std::runtime_error {
  Failure(MetalErrorCode code, const std::string& message) : std::runtime_error(message), code(code) {}
  MetalErrorCode code;
};

/// Makes the exception being handled this thread's last error. `code` is for one that is no Failure.
MetalErrorCode recordFailure(const char* function, MetalErrorCode code) noexcept;

/// The body of a function of the API, out of which no exception may pass.
template <typename Body>
MetalErrorCode guarded(const char* function, MetalErrorCode code, const Body& body) {
  try {
    body();
    return MetalSuccess;
  } catch (const std::exception&) {
    return recordFailure(function, code);
  }
}

/// Gives `code` to what `step` throws.
template <typename Step>
auto failingWith(MetalErrorCode code, const Step& step) {
  try {
    return step();
  } catch (const std::exception& error) {
    throw Failure(code, error.what());
  }
}

/// Prints the last error and ends the process.
[[noreturn]] void exitWithLastError();

} // namespace ingot::c
