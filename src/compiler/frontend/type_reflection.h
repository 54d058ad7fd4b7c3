#pragma once

#include <ingot/reflection.h>

namespace clang {
class ASTContext;
class QualType;
} // namespace clang

namespace ingot::frontend {

TypeInfo::Kind kindOf(clang::QualType type);
TypeInfo reflectType(const clang::ASTContext& context, clang::QualType type);

} // namespace ingot::frontend
