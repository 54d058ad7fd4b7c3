#pragma once

#include <llvm/ADT/DenseMap.h>

namespace clang {
class DeclaratorDecl;
class FunctionDecl;
} // namespace clang

namespace ingot::frontend {

/// Finds what is valid C++ but refused by Apple's compiler, and reports it to Clang's diagnostics.
class RestrictionChecker {
public:
  explicit RestrictionChecker(unsigned languageVersion) : languageVersion_(languageVersion) {}

  /// Checks a function or program-scope variable and the user's code that it uses, each only once.
  void check(clang::DeclaratorDecl& definition);
  void checkKernel(clang::FunctionDecl& kernel);

private:
  unsigned languageVersion_;
  /// True while its callees are being checked.
  llvm::DenseMap<const clang::DeclaratorDecl*, bool> isOpen_;
};

} // namespace ingot::frontend
