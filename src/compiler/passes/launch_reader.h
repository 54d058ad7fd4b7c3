#pragma once

#include "core/launch_block.h"

#include <llvm/IR/IRBuilder.h>

namespace ingot::passes {

/// Reads the launch block in the kernel's first block, each field once.
class LaunchReader {
public:
  LaunchReader(llvm::Function& kernel, const KernelInfo& info, const Variant& variant)
      : builder_(kernel.getEntryBlock().getTerminator()), block_(kernel.getArg(0)),
        layout_(launchLayout(info, variant)) {}

  /// Inserts at the end of the first block.
  llvm::IRBuilder<>& builder() { return builder_; }

  uint32_t slotOf(unsigned argument) const { return layout_.offsets.at(argument); }

  llvm::Value* addressAt(uint64_t offset) { return builder_.CreatePtrAdd(block_, builder_.getInt64(offset)); }

  llvm::Value* read(uint64_t offset, llvm::Type* type) {
    llvm::LoadInst*& load = loads_[{offset, type}];
    if (!load) {
      load = builder_.CreateLoad(type, addressAt(offset));
      load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(type->getContext(), {}));
    }
    return load;
  }

private:
  llvm::IRBuilder<> builder_;
  llvm::Value* block_;
  LaunchLayout layout_;
  llvm::DenseMap<std::pair<uint64_t, llvm::Type*>, llvm::LoadInst*> loads_;
};

} // namespace ingot::passes
