#pragma once

#include "compiler/passes/primitives.h"

#include <cstdint>

namespace ingot::passes {

/// What a scan gives the first lane.
uint32_t identityOf(Reduction operation);

/// Takes and gives i32, or vectors of them.
llvm::Value* combine(llvm::IRBuilderBase& builder, Reduction operation, llvm::Value* left,
                     llvm::Value* right);

} // namespace ingot::passes
