#include "compiler/frontend/repairs.h"

#include <clang/AST/Type.h>
#include <clang/Basic/DiagnosticSema.h>

namespace ingot::frontend {
namespace {

bool isNarrowFloat(const clang::Diagnostic& error, unsigned argument) {
  if (argument >= error.getNumArgs() || error.getArgKind(argument) != clang::DiagnosticsEngine::ak_qualtype)
    return false;
  const auto type = clang::QualType::getFromOpaquePtr(reinterpret_cast<void*>(error.getRawArg(argument)));
  return type->isHalfType() || type->isBFloat16Type();
}

} // namespace

void Repairs::learnFrom(const clang::Diagnostic& error) {
  if (error.getID() == clang::diag::err_bad_cxx_cast_generic && isNarrowFloat(error, 1) &&
      isNarrowFloat(error, 2) && error.getNumRanges() >= 2)
    castOperands.emplace(error.getRange(1).getBegin(), error.getRange(1).getEnd());
  if (error.getID() == clang::diag::err_typecheck_expression_not_modifiable_lvalue ||
      error.getID() == clang::diag::err_ovl_no_viable_member_function_in_call)
    assignments.insert(error.getLocation());
}

} // namespace ingot::frontend
