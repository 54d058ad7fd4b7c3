#pragma once

#include "compiler/cpu/wide_values.h"

namespace ingot::cpu {

/// Calls Worker::hook once for the whole SIMD-group.
void widenHook(WideValues& values, llvm::CallInst& call, llvm::Value* mask);

} // namespace ingot::cpu
