// A load whose lanes stay close together, though in no order known at compile time: `scales[i / 4]`,
// `table[bits & 15]`, `keys[i ^ stride]`. Loading all that lies between them and permuting it is several
// times faster than a gather.
#pragma once

#include "compiler/cpu/wide_values.h"

namespace ingot::cpu {

/// Loads `element` for the lanes of `mask`, and calls `gather` for code that serves where they lie too far
/// apart. Returns null, having emitted nothing, if that is to be expected.
llvm::Value* loadNearby(WideValues& values, llvm::Instruction& load, llvm::IntegerType* element,
                        llvm::Value* mask, llvm::function_ref<llvm::Value*()> gather);

} // namespace ingot::cpu
