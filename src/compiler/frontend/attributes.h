#pragma once

#include <clang/Sema/ParsedAttr.h>

namespace ingot::frontend {

/// Makes Clang know the attributes that the token pass writes. Only the first call does anything.
void registerAttributes();

/// While it lives, each variable and function that is declared is adjusted to Metal's rules before Clang
/// checks it.
class DeclarationHook {
public:
  explicit DeclarationHook(clang::Sema& sema);
  ~DeclarationHook();

private:
  clang::Sema& sema_;
  clang::AttributeFactory factory_;
  clang::AttributePool pool_{factory_};
};

} // namespace ingot::frontend
