#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Function.h>

namespace ingot::passes {

/// Which objects a pointer may point into. It remembers its answers, so the pointers must not change.
class Provenance {
public:
  /// Arguments, allocas, globals and constants; and, for a pointer whose object is known only at run time,
  /// the load or `inttoptr` that made it.
  using Roots = llvm::SmallSetVector<llvm::Value*, 2>;

  Roots rootsOf(llvm::Value* pointer);

  /// The pointer that an offset, a cast or integer arithmetic made this one from; else null.
  static llvm::Value* parentOf(llvm::Value* pointer);

  static bool isKnownOnlyAtRunTime(const llvm::Value& root);

  /// The pointer that `instruction` stores or turns into an integer; else null.
  static llvm::Value* pointerLeakedBy(llvm::Instruction& instruction);

private:
  llvm::DenseMap<llvm::Value*, Roots> roots_;
};

} // namespace ingot::passes
