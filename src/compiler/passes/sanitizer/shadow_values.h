#pragma once

#include "compiler/passes/sanitizer/hooks.h"

namespace ingot::passes {

/// An i8 for each byte of a value: 0 where it is defined, and otherwise what Hooks::shadowFor() gave.
using Shadow = llvm::SmallVector<llvm::Value*, 8>;

/// The shadows of a kernel's values, and how they pass through operations that touch no memory.
class ShadowValues {
public:
  ShadowValues(llvm::Function& kernel, Hooks& hooks)
      : builder(kernel.getContext()), hooks_(hooks), layout_(kernel.getDataLayout()) {}

  /// All zeros for a value that was given none.
  Shadow of(llvm::Value* value);
  void set(llvm::Value* value, Shadow shadow) { shadows_[value] = std::move(shadow); }

  /// One i8 that is 0 only if all of `bytes` are.
  llvm::Value* merge(llvm::ArrayRef<llvm::Value*> bytes);
  llvm::Value* whole(llvm::Value* value) { return merge(of(value)); }
  Shadow spread(llvm::Value* byte, llvm::Type* type) const { return Shadow(sizeOf(type), byte); }

  /// Emits the shadow of an instruction from those of its operands.
  Shadow derive(llvm::Instruction& instruction);

  llvm::IRBuilder<> builder;

private:
  size_t sizeOf(llvm::Type* type) const {
    return type->isStructTy() ? 1 : layout_.getTypeStoreSize(type).getFixedValue();
  }
  Shadow deriveBitwise(llvm::Instruction& instruction);
  Shadow deriveShift(llvm::Instruction& instruction, unsigned bits);
  Shadow deriveSelect(llvm::SelectInst& select);
  llvm::Value* deriveShuffle(llvm::CallInst& call);
  llvm::Value* deriveReduction(llvm::CallInst& call);
  Shadow deriveMatrixProduct(llvm::CallInst& call);
  llvm::Value* shuffle(llvm::Value* byte, llvm::Value* lane);
  /// Applies `combine` once to each distinct pair of bytes.
  static Shadow zip(const Shadow& first, const Shadow& second,
                    llvm::function_ref<llvm::Value*(llvm::Value*, llvm::Value*)> combine);

  Hooks& hooks_;
  const llvm::DataLayout& layout_;
  llvm::DenseMap<llvm::Value*, Shadow> shadows_;
};

} // namespace ingot::passes
