#pragma once

#include "core/sanitizer_tables.h"

#include <llvm/IR/IRBuilder.h>

#include <map>

namespace ingot::passes {

/// `file:line`.
std::string locationOf(const llvm::Instruction& instruction);

/// Emits calls of the run-time, and lists their sites.
class Hooks {
public:
  explicit Hooks(SanitizerTables& tables) : tables_(tables) {}

  /// The operands follow the thread's index. With a `condition`, this splits the block.
  void callBefore(llvm::Instruction& place, const SanitizerSite& site,
                  llvm::ArrayRef<llvm::Value*> operands = {}, llvm::Value* condition = nullptr);

  /// For a place that all threads of a threadgroup reach: the first calls for all. This splits the block.
  void callOnceBefore(llvm::Instruction& place, const SanitizerSite& site,
                      llvm::ArrayRef<llvm::Value*> operands = {});

  /// The shadow byte of an undefined value that arose as `description` says.
  uint8_t shadowFor(const std::string& description);

private:
  SanitizerTables& tables_;
  std::map<SanitizerSite, unsigned> ids_;
};

} // namespace ingot::passes
