#include "compiler/frontend/attributes.h"

#include "compiler/frontend/annotations.h"
#include "compiler/frontend/diagnostics.h"

#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>

namespace ingot::frontend {
namespace {

using namespace clang;

// `constant int n [[function_constant(0)]];` and `uint i [[thread_position_in_grid]];` at program scope have
// no initialiser, and get their values when a kernel is emitted.
void leaveUndefined(VarDecl& variable) {
  variable.setStorageClass(SC_Extern);
  variable.setConstexpr(false);
}

// `[[function_constant(hasBias)]]` on a parameter names a variable whose value is not known yet. Its address
// is.
Expr* addressIfUnknown(Sema& sema, Expr* argument) {
  auto* reference = dyn_cast<DeclRefExpr>(argument->IgnoreParenImpCasts());
  auto* variable = reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
  if (!variable || !variable->hasGlobalStorage() || argument->isValueDependent() ||
      variable->isUsableInConstantExpressions(sema.Context))
    return argument;
  const ExprResult address = sema.CreateBuiltinUnaryOp(argument->getExprLoc(), UO_AddrOf, reference);
  return address.isUsable() ? address.get() : argument;
}

/// `__ingot("buffer", 0)` becomes an annotation, whose arguments Clang folds and instantiates.
struct MetalAttribute final : ParsedAttrInfo {
  MetalAttribute() {
    static constexpr Spelling spelling = {ParsedAttr::AS_GNU, "__ingot"};
    Spellings = spelling;
    NumArgs = 1;
    OptArgs = 3;
  }

  AttrHandling handleDeclAttribute(Sema& sema, Decl* declaration, const ParsedAttr& parsed) const override {
    StringRef name;
    if (!sema.checkStringLiteralArgumentAttr(parsed, 0, name))
      return AttributeNotApplied;
    SmallVector<Expr*, 3> arguments;
    for (unsigned index = 1; index < parsed.getNumArgs(); ++index)
      arguments.push_back(addressIfUnknown(sema, parsed.getArgAsExpr(index)));
    const AttributeCommonInfo info(sema.PP.getIdentifierInfo(name), AttributeScopeInfo(), parsed.getRange(),
                                   AttributeCommonInfo::AT_Annotate, AttributeCommonInfo::Form::GNU());
    Attr* annotation = sema.CreateAnnotationAttr(info, name, arguments);
    if (!annotation)
      return AttributeNotApplied;
    declaration->addAttr(annotation);
    if (auto* variable = dyn_cast<VarDecl>(declaration); variable && variable->isFileVarDecl())
      leaveUndefined(*variable);
    if (isa<VarDecl, FieldDecl>(declaration) && !isa<ParmVarDecl>(declaration) && name == "buffer")
      completePointee(sema, *cast<ValueDecl>(declaration));
    return AttributeApplied;
  }
};

void setObjectSpace(ASTContext& context, CXXMethodDecl& method, LangAS space) {
  const auto qualify = [&](QualType type) {
    const auto* prototype = type->castAs<FunctionProtoType>();
    FunctionProtoType::ExtProtoInfo info = prototype->getExtProtoInfo();
    info.TypeQuals.setAddressSpace(space);
    if (space == constantSpace && !isa<CXXConstructorDecl>(method))
      info.TypeQuals.addConst();
    return context.getFunctionType(prototype->getReturnType(), prototype->getParamTypes(), info);
  };
  method.setType(qualify(method.getType()));
  // Templates are instantiated from the type as it was written.
  if (TypeSourceInfo* written = method.getTypeSourceInfo();
      written && isa<FunctionProtoType>(written->getType()))
    written->overrideType(qualify(written->getType()));
}

/// `__ingot_this(1)`, from `float get() const device`.
struct ObjectSpaceAttribute final : ParsedAttrInfo {
  ObjectSpaceAttribute() {
    static constexpr Spelling spelling = {ParsedAttr::AS_GNU, "__ingot_this"};
    Spellings = spelling;
    NumArgs = 1;
  }

  AttrHandling handleDeclAttribute(Sema& sema, Decl* declaration, const ParsedAttr& parsed) const override {
    auto* method = dyn_cast<CXXMethodDecl>(declaration);
    const auto* space = parsed.isArgExpr(0) ? dyn_cast<IntegerLiteral>(parsed.getArgAsExpr(0)) : nullptr;
    if (!method || method->isStatic() || !space) {
      reportError(sema.Diags, parsed.getLoc(), "only a member function can have an address space qualifier");
      return AttributeNotApplied;
    }
    setObjectSpace(sema.Context, *method, getLangASFromTargetAS(space->getValue().getLimitedValue(4)));
    return AttributeApplied;
  }
};

// `operator T() const thread` beside `operator T() const device`. Clang lets an object without an address
// space call either, and prefers the second. So the first moves to a synonym of the thread space that no
// other is more specific than, and wins the tie by an `enable_if(true)`.
void preferForThreadObjects(ASTContext& context, CXXMethodDecl& method) {
  setObjectSpace(context, method, LangAS::ptr64);
  auto* always = CXXBoolLiteralExpr::Create(context, true, context.BoolTy, method.getLocation());
  method.addAttr(EnableIfAttr::CreateImplicit(context, always, ""));
}

void separateOverloadsBySpace(ASTContext& context, CXXMethodDecl& method) {
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(method) || method.getParent()->isLambda())
    return;
  SmallVector<CXXMethodDecl*> overloads = {&method};
  for (NamedDecl* sibling : method.getParent()->lookup(method.getDeclName()))
    if (auto* overload = dyn_cast_or_null<CXXMethodDecl>(sibling->getAsFunction()))
      overloads.push_back(overload);
  const auto spaceOf = [](const CXXMethodDecl* overload) {
    return overload->getMethodQualifiers().getAddressSpace();
  };
  if (llvm::none_of(llvm::map_range(overloads, spaceOf), isTargetAddressSpace))
    return;
  for (CXXMethodDecl* overload : overloads)
    if (spaceOf(overload) == threadSpace && overload->isImplicitObjectMemberFunction() &&
        !overload->isImplicit())
      preferForThreadObjects(context, *overload);
}

// `threadgroup float tile[64];` in a function. Clang allows an address space only on what is static.
void makeStaticOutsideThreadSpace(VarDecl& variable) {
  const LangAS space = variable.getType().getAddressSpace();
  if (variable.isLocalVarDecl() && variable.getStorageClass() == SC_None &&
      (space == threadgroupSpace || space == constantSpace))
    variable.setStorageClass(SC_Static);
}

struct EveryDeclarationAttribute final : ParsedAttrInfo {
  static constexpr Spelling spelling = {ParsedAttr::AS_GNU, "__ingot_declared"};

  EveryDeclarationAttribute() { Spellings = spelling; }

  AttrHandling handleDeclAttribute(Sema& sema, Decl* declaration, const ParsedAttr&) const override {
    if (auto* variable = dyn_cast<VarDecl>(declaration))
      makeStaticOutsideThreadSpace(*variable);
    else if (auto* method = dyn_cast<CXXMethodDecl>(declaration))
      separateOverloadsBySpace(sema.Context, *method);
    return AttributeApplied;
  }
};

} // namespace

void completePointee(Sema& sema, const ValueDecl& argument) {
  if (const QualType pointee = argument.getType()->getPointeeType();
      !pointee.isNull() && !pointee->isDependentType())
    (void)sema.isCompleteType(argument.getLocation(), pointee);
}

void registerAttributes() {
  static const ParsedAttrInfoRegistry::Add<MetalAttribute> metal("ingot", "");
  static const ParsedAttrInfoRegistry::Add<ObjectSpaceAttribute> objectSpace("ingot-this", "");
  static const ParsedAttrInfoRegistry::Add<EveryDeclarationAttribute> declared("ingot-declared", "");
  // Clang makes its instances at first use, without a lock.
  [[maybe_unused]] static const auto& instances = getAttributePluginInstances();
}

// As `#pragma clang attribute push` would do.
DeclarationHook::DeclarationHook(Sema& sema) : sema_(sema) {
  IdentifierInfo* name = sema.PP.getIdentifierInfo(EveryDeclarationAttribute::spelling.NormalizedFullName);
  ParsedAttr* attribute = pool_.create(name, {}, AttributeScopeInfo(), nullptr, 0, ParsedAttr::Form::GNU());
  sema.ActOnPragmaAttributeEmptyPush({}, name);
  sema.PragmaAttributeStack.back().Entries.push_back(
      {{},
       attribute,
       {attr::SubjectMatchRule_variable_is_local, attr::SubjectMatchRule_function_is_member},
       true});
}

DeclarationHook::~DeclarationHook() {
  sema_.PragmaAttributeStack.clear();
}

} // namespace ingot::frontend
