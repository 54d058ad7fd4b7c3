// The host's half of <metal_logging>.
//
// A log is 64-bit words. The first counts the words that threads have claimed after it, which may be more
// than fit. A message is a header (its words in the low half, its values in the high), a word for each value,
// and the format with its terminating zero. A value is an extended integer, or the bits of a float.
#pragma once

#include <ingot/buffer.h>
#include <ingot/reflection.h>

namespace ingot::runtime {

inline constexpr uint64_t kernelLogSize = 1 << 20;

inline bool writesLog(const KernelInfo& kernel) {
  return !kernel.arguments.empty() && kernel.arguments.back().kind == ArgumentInfo::Kind::Log;
}

/// Prints each message of a finished launch as a line on standard error.
void printKernelLog(const std::string& kernelName, const Buffer& log);

} // namespace ingot::runtime
