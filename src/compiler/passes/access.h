#pragma once

#include <llvm/IR/Instructions.h>

#include <optional>

namespace ingot::passes {

/// The operands of the `__ingot_access` call that gives a load, store or atomic its address. Each such
/// instruction has a call of its own, directly before it.
struct Access {
  llvm::CallInst* call = nullptr;
  llvm::Value* base = nullptr;
  /// i64, in bytes.
  llvm::Value* offset = nullptr;
  /// i64, below 2^63. The access takes place if `0 <= offset && offset + size <= extent`.
  llvm::Value* extent = nullptr;
  /// i32, an index into Specialized::objectNames.
  llvm::Value* object = nullptr;

  /// False if the extent is the constant -1.
  bool isChecked() const;
};

/// Empty for any other instruction, and for a load from a fixed place in the launch block.
std::optional<Access> accessOf(llvm::Instruction& loadStoreOrAtomic);

/// The address of a load, store or atomic; null for any other instruction.
llvm::Use* addressOf(llvm::Instruction& instruction);

/// What a load, store or atomic reads or writes.
llvm::Type* accessedType(const llvm::Instruction& loadStoreOrAtomic);

} // namespace ingot::passes
