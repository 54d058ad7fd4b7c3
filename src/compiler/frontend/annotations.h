// MSL's attributes, as attributes.cpp leaves them in the syntax tree.
#pragma once

#include <clang/AST/Attr.h>
#include <clang/AST/Decl.h>

namespace ingot::frontend {

// Clang's numbers for the address spaces.
inline constexpr clang::LangAS threadSpace = clang::LangAS::Default;
inline const clang::LangAS deviceSpace = clang::getLangASFromTargetAS(1);
inline const clang::LangAS threadgroupSpace = clang::getLangASFromTargetAS(3);
inline const clang::LangAS constantSpace = clang::getLangASFromTargetAS(4);

inline clang::LangAS addressSpaceOf(clang::QualType type) {
  return clang::isTargetAddressSpace(type.getAddressSpace()) ? type.getAddressSpace() : threadSpace;
}

inline const char* nameOf(clang::LangAS space) {
  return space == deviceSpace        ? "device"
         : space == constantSpace    ? "constant"
         : space == threadgroupSpace ? "threadgroup"
                                     : "thread";
}

/// The last one, so that an instantiation's overrides its template's.
inline const clang::AnnotateAttr* findAttribute(const clang::Decl& declaration, llvm::StringRef name) {
  const clang::AnnotateAttr* found = nullptr;
  for (const auto* attribute : declaration.specific_attrs<clang::AnnotateAttr>())
    if (attribute->getAnnotation() == name)
      found = attribute;
  return found;
}

/// The value that the argument was folded to; none if there is no such argument.
inline clang::APValue argumentValue(const clang::AnnotateAttr& attribute, unsigned index = 0) {
  const auto* folded = index < attribute.args_size()
                           ? llvm::dyn_cast<clang::ConstantExpr>(attribute.args_begin()[index])
                           : nullptr;
  return folded ? folded->getAPValueResult() : clang::APValue();
}

/// The variable that the argument names, if its value waits for function constants.
inline const clang::VarDecl* argumentVariable(const clang::AnnotateAttr& attribute) {
  const clang::APValue value = argumentValue(attribute);
  if (!value.isLValue())
    return nullptr;
  return llvm::dyn_cast_or_null<clang::VarDecl>(value.getLValueBase().dyn_cast<const clang::ValueDecl*>());
}

} // namespace ingot::frontend
