#pragma once

#include <llvm/IR/Function.h>

namespace ingot::frontend {

/// How many of these functions, which call each other, can be active at once; none if no bound can be proved.
std::optional<unsigned> recursionDepth(llvm::ArrayRef<llvm::Function*> cycle);

} // namespace ingot::frontend
