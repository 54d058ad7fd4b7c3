#pragma once

#include <llvm/ADT/DenseMap.h>

namespace llvm {
class Type;
class Value;
} // namespace llvm

namespace ingot::cuda {

/// Recovers the `half` or `bfloat` that a float was widened from, through phis, selects and negations.
class Narrowing {
public:
  explicit Narrowing(llvm::Type* narrow) : type_(narrow) {}

  llvm::Type* type() const { return type_; }
  /// Whether the narrow type holds every value that `wide` can have.
  bool isExact(llvm::Value* wide) const;
  /// Needs isExact(wide).
  llvm::Value* narrow(llvm::Value* wide);

private:
  llvm::Type* type_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> narrowed_;
};

} // namespace ingot::cuda
