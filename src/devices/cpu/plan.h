#pragma once

#include "devices/cpu/generator.h"

namespace ingot::cpu {

/// Which code runs a launch, and what that is likely to cost.
struct Plan {
  Executable* executable;
  /// Faster code for the threadgroups that are whole, if only some are; otherwise null.
  Executable* interior;
  /// Executable::secondsPerThread, of the code that the next plan will consult.
  std::atomic<float>* secondsPerThread;
  /// On one core; infinite if the code has not run yet.
  float expectedSeconds;
};

/// Compiles what is missing. May change the threadgroup of a kernel that cannot tell.
Plan plan(runtime::Launch& launch);

} // namespace ingot::cpu
