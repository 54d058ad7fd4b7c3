#include "compiler/frontend/restrictions.h"

#include "compiler/frontend/annotations.h"
#include "compiler/frontend/diagnostics.h"
#include "compiler/frontend/traversal.h"
#include "compiler/frontend/type_reflection.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SmallPtrSet.h>

#include <fmt/format.h>

namespace ingot::frontend {
namespace {

using namespace clang;

constexpr int64_t maxStaticBytes = 64 << 20;

void checkSameSpace(ASTContext& context, const Expr& place, QualType from, QualType to, const char* what) {
  if (addressSpaceOf(from) != addressSpaceOf(to))
    reportError(context.getDiagnostics(), place.getExprLoc(),
                fmt::format("cannot convert a {} from the {} to the {} address space", what,
                            nameOf(addressSpaceOf(from)), nameOf(addressSpaceOf(to))));
}

// `thread float& r = p[i]`. A reference to const is let through, as it is how classes are copied.
void checkReferenceBinding(ASTContext& context, QualType type, const Expr& value) {
  const auto* conversion = dyn_cast<ImplicitCastExpr>(&value);
  if (conversion && type->isLValueReferenceType() && !type->getPointeeType().isConstQualified())
    checkSameSpace(context, value, conversion->IgnoreImpCasts()->getType(), type->getPointeeType(),
                   "reference");
}

// `(thread float*)p`, and `f(p)` where `f` takes a `thread float*`.
void checkConversion(ASTContext& context, const CastExpr& conversion) {
  const Expr& operand = *conversion.getSubExpr();
  const QualType from = operand.getType();
  const QualType to = conversion.getType();
  const auto* implicit = dyn_cast<ImplicitCastExpr>(&conversion);
  // A member function without a qualifier serves objects in every space, and a string is constant wherever it
  // is.
  if (from->isPointerType() && to->isPointerType() &&
      !isa<CXXThisExpr, StringLiteral>(operand.IgnoreParenImpCasts()))
    checkSameSpace(context, conversion, from->getPointeeType(), to->getPointeeType(), "pointer");
  else if (!implicit && conversion.isGLValue() && operand.isGLValue())
    checkSameSpace(context, conversion, operand.IgnoreImpCasts()->getType(), to, "reference");
  else if (implicit && !implicit->isPartOfExplicitCast() && conversion.getCastKind() == CK_FloatingCast &&
           to->isBFloat16Type() && !operand.isEvaluatable(context))
    reportError(context.getDiagnostics(), conversion.getExprLoc(),
                "a float converts to bfloat only by an explicit cast");
}

// `float4(1, 2, 3)`. The library has such constructors for lists in braces, which may be short.
void checkComponentCount(ASTContext& context, const CXXConstructExpr& construction) {
  const unsigned count = construction.getNumArgs();
  if (count < 2 || construction.isListInitialization() ||
      kindOf(construction.getType()) != TypeInfo::Kind::Vector ||
      !llvm::all_of(
          construction.arguments(), [](const Expr* argument) { return argument->getType()->isScalarType(); }))
    return;
  if (const TypeInfo type = reflectType(context, construction.getType()); count != type.count)
    reportError(context.getDiagnostics(), construction.getExprLoc(),
                fmt::format("{} needs {} components, but {} are given", type.name, type.count, count));
}

void checkVariable(const VarDecl& variable) {
  ASTContext& context = variable.getASTContext();
  const auto refuse = [&](std::string_view reason) {
    reportError(context.getDiagnostics(), variable.getLocation(),
                fmt::format("'{}' {}", variable.getNameAsString(), reason));
  };
  const LangAS space = addressSpaceOf(variable.getType());
  if (variable.hasInit())
    checkReferenceBinding(context, variable.getType(), *variable.getInit());
  if (const auto size = context.getTypeSizeInCharsIfKnown(variable.getType());
      size && !variable.hasLocalStorage() && size->getQuantity() > maxStaticBytes)
    return refuse(fmt::format("has {} bytes; the limit is {}", size->getQuantity(), maxStaticBytes));
  if (variable.hasLocalStorage() || variable.isConstexpr() || variable.hasAttr<AnnotateAttr>())
    return;
  if (variable.isFileVarDecl()) {
    if (space != constantSpace && !(variable.isStaticDataMember() && variable.getType().isConstQualified()))
      refuse("is at program scope, so it must be in the constant address space");
  } else if (space != threadgroupSpace) {
    if (!variable.getType().isConstant(context))
      refuse("cannot be static: Metal has no writable static variables");
    else if (variable.hasInit() && !variable.evaluateValue() &&
             !variable.getInit()->isConstantInitializer(context, false))
      refuse("must be initialised by a constant expression");
  }
}

void checkCall(ASTContext& context, const CallExpr& call) {
  const FunctionDecl* callee = call.getDirectCallee();
  if (!callee || isInLibrary(*callee))
    return;
  const unsigned skipped = isa<CXXOperatorCallExpr>(call) && isa<CXXMethodDecl>(callee);
  for (unsigned index = 0; index < callee->getNumParams() && index + skipped < call.getNumArgs(); ++index)
    checkReferenceBinding(context, callee->getParamDecl(index)->getType(), *call.getArg(index + skipped));
}

// The compiler may evaluate it, or a range of floats may bound its depth. The generated code will tell.
bool mayEndRecursion(const FunctionDecl& function) {
  return function.isConstexpr() || llvm::any_of(function.parameters(), [](const ParmVarDecl* parameter) {
           return parameter->getType()->isRealFloatingType();
         });
}

// Adds the callee of each call after which the statement has nothing left to do.
void findLastCalls(const Stmt* statement, llvm::SmallPtrSetImpl<const Stmt*>& callees) {
  if (const auto* expression = dyn_cast_or_null<Expr>(statement))
    statement = expression->IgnoreImplicit()->IgnoreParens();
  if (const auto* call = dyn_cast_or_null<CallExpr>(statement)) {
    callees.insert(call->getCallee()->IgnoreParenImpCasts());
  } else if (const auto* block = dyn_cast_or_null<CompoundStmt>(statement)) {
    findLastCalls(block->body_back(), callees);
  } else if (const auto* branch = dyn_cast_or_null<IfStmt>(statement)) {
    findLastCalls(branch->getThen(), callees);
    findLastCalls(branch->getElse(), callees);
  } else if (const auto* conditional = dyn_cast_or_null<ConditionalOperator>(statement)) {
    findLastCalls(conditional->getTrueExpr(), callees);
    findLastCalls(conditional->getFalseExpr(), callees);
  }
}

} // namespace

void RestrictionChecker::checkKernel(FunctionDecl& kernel) {
  if (kernel.hasBody())
    check(kernel);
  else
    reportError(kernel.getASTContext().getDiagnostics(), kernel.getLocation(),
                fmt::format("kernel '{}' is never defined", kernel.getNameAsString()));
}

void RestrictionChecker::check(DeclaratorDecl& definition) {
  if (isInLibrary(definition) || !isOpen_.try_emplace(&definition, true).second)
    return;
  ASTContext& context = definition.getASTContext();
  DiagnosticsEngine& engine = context.getDiagnostics();
  if (const auto* variable = dyn_cast<VarDecl>(&definition))
    checkVariable(*variable);

  // In `p->f()`, the conversion of `p` to `this` is not the user's.
  llvm::SmallPtrSet<const Stmt*, 8> objects;
  llvm::SmallPtrSet<const Stmt*, 8> tailCallees;
  findLastCalls(definition.getBody(), tailCallees);
  forEachStatement(definition, [&](Stmt& statement) {
    if (const auto* member = dyn_cast<MemberExpr>(&statement)) {
      for (const Expr* object = member->getBase(); isa<ImplicitCastExpr>(object);
           object = cast<CastExpr>(object)->getSubExpr())
        objects.insert(object);
    } else if (const auto* conversion = dyn_cast<CastExpr>(&statement);
               conversion && !objects.contains(conversion)) {
      checkConversion(context, *conversion);
    } else if (const auto* call = dyn_cast<CallExpr>(&statement)) {
      checkCall(context, *call);
    } else if (const auto* construction = dyn_cast<CXXConstructExpr>(&statement)) {
      checkComponentCount(context, *construction);
    } else if (const auto* declarations = dyn_cast<DeclStmt>(&statement)) {
      for (const Decl* declaration : declarations->decls())
        if (const auto* variable = dyn_cast<VarDecl>(declaration))
          checkVariable(*variable);
    } else if (const auto* exit = dyn_cast<ReturnStmt>(&statement)) {
      findLastCalls(exit->getRetValue(), tailCallees);
    } else if (isa<LambdaExpr>(statement) && languageVersion_ < 320) {
      reportError(engine, statement.getBeginLoc(), "lambda expressions need Metal 3.2 or later");
    }

    DeclaratorDecl* used = definitionUsedBy(statement);
    // Apple's compiler makes a loop of a function that ends by calling itself, and kernels rely on that.
    if (used == &definition && tailCallees.contains(&statement))
      return;
    if (const auto* callee = dyn_cast_or_null<FunctionDecl>(used);
        callee && isOpen_.lookup(used) && !mayEndRecursion(*callee))
      reportError(
          engine, statement.getBeginLoc(),
          fmt::format("recursion is not supported in Metal: '{}' calls itself", used->getNameAsString()));
    else if (used)
      check(*used);
  });
  isOpen_[&definition] = false;
}

} // namespace ingot::frontend
