#pragma once

#include "core/launch_block.h"
#include "devices/cpu/generator.h"

namespace ingot::cpu {

/// Runs instrumented code on this thread, one threadgroup after another, so that every run finds the same.
/// Throws a KernelError that lists the findings.
void runSanitized(const Executable& executable, const LaunchHeader& header, std::byte* scratch,
                  const std::atomic<uint32_t>& interrupted);

} // namespace ingot::cpu
