#pragma once

#include "devices/cpu/plan.h"

namespace ingot::cpu {

/// Runs the launch that `header` begins, on this thread and, if that pays, on the pool. Throws KernelError or
/// OutOfMemoryError at its end. Returns early if `interrupted` is raised.
void execute(const Plan& plan, LaunchHeader& header, const std::atomic<uint32_t>& interrupted);

} // namespace ingot::cpu
