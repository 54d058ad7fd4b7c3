#include "errors.h"

#include <cstdio>
#include <cstdlib>
#include <string>

namespace ingot::c {
namespace {

thread_local MetalErrorCode lastCode = MetalSuccess;
thread_local std::string lastMessage;

const char* describe(MetalErrorCode code) {
  return unsigned(code) < MetalErrorCount ? MetalErrorStrings[code] : "unknown error";
}

} // namespace

MetalErrorCode recordFailure(const char* function, MetalErrorCode code) noexcept {
  try {
    throw;
  } catch (const std::exception& error) {
    const auto* failure = dynamic_cast<const Failure*>(&error);
    lastCode = failure ? failure->code : code;
    lastMessage = std::string(function) + ": " + error.what();
  }
  return lastCode;
}

void exitWithLastError() {
  std::fprintf(stderr, "error: %s\n", metalGetLastErrorMessage());
  std::exit(EXIT_FAILURE);
}

} // namespace ingot::c

using namespace ingot::c;

MetalErrorCode metalGetLastError() {
  return lastCode;
}

const char* metalGetLastErrorMessage() {
  return lastCode == MetalSuccess || lastMessage.empty() ? describe(lastCode) : lastMessage.c_str();
}

MetalErrorCode* __metalLastError() {
  return &lastCode;
}

void __metalCheck(MetalErrorCode error, const char* file, int line) {
  if (error == MetalSuccess)
    return;
  std::fprintf(stderr, "%s:%d: error: %s\n", file, line,
               error == lastCode ? metalGetLastErrorMessage() : describe(error));
  std::exit(EXIT_FAILURE);
}
