#pragma once

#include <clang/Sema/ParsedAttr.h>

namespace ingot::frontend {

/// Makes Clang know the attributes that the token pass writes. Only the first call does anything.
void registerAttributes();

/// Reflection needs the layout of what an argument points to, even if no code does.
void completePointee(clang::Sema& sema, const clang::ValueDecl& argument);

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
