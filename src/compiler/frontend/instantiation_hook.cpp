#include "compiler/frontend/instantiation_hook.h"

#include "compiler/frontend/diagnostics.h"
#include "compiler/frontend/source_limits.h"
#include "compiler/frontend/swizzle.h"

#include <clang/Sema/Sema.h>
#include <clang/Sema/TemplateInstCallback.h>

#include <fmt/format.h>

namespace ingot::frontend {
namespace {

using namespace clang;

bool mayBeSwizzle(const Expr* operand) {
  const auto* member = dyn_cast<CXXDependentScopeMemberExpr>(operand->IgnoreParens());
  const IdentifierInfo* name = member ? member->getMember().getAsIdentifierInfo() : nullptr;
  // `x` to `w` are real fields.
  return name && !swizzleComponents(name->getName()).empty() &&
         !llvm::is_contained({"x", "y", "z", "w"}, name->getName());
}

Expr* asPlainOperator(ASTContext& context, CXXOperatorCallExpr& call) {
  const OverloadedOperatorKind kind = call.getOperator();
  const SourceLocation location = call.getOperatorLoc();
  const FPOptionsOverride mode = call.getFPFeatures();
  if (call.getNumArgs() == 1 || kind == OO_PlusPlus || kind == OO_MinusMinus)
    return UnaryOperator::Create(context, call.getArg(0),
                                 UnaryOperator::getOverloadedOpcode(kind, call.getNumArgs() == 2),
                                 context.DependentTy, VK_PRValue, OK_Ordinary, location, false, mode);
  const BinaryOperatorKind operation = BinaryOperator::getOverloadedOpcode(kind);
  if (BinaryOperator::isCompoundAssignmentOp(operation))
    return CompoundAssignOperator::Create(context, call.getArg(0), call.getArg(1), operation,
                                          context.DependentTy, VK_LValue, OK_Ordinary, location, mode,
                                          context.DependentTy, context.DependentTy);
  return BinaryOperator::Create(context, call.getArg(0), call.getArg(1), operation, context.DependentTy,
                                VK_PRValue, OK_Ordinary, location, mode);
}

// `v.xy * 2.0f` in a template, when some unrelated `operator*` is in sight. Clang keeps that as a call, and
// on instantiation takes the swizzle for a built-in type. As a plain operator it is resolved rightly.
void exposeSwizzleOperators(ASTContext& context, Stmt& statement) {
  for (Stmt*& child : statement.children()) {
    if (!child)
      continue;
    exposeSwizzleOperators(context, *child);
    auto* call = dyn_cast<CXXOperatorCallExpr>(child);
    if (call && isa<UnresolvedLookupExpr>(call->getCallee()) &&
        !llvm::is_contained({OO_Call, OO_Subscript, OO_Arrow}, call->getOperator()) &&
        llvm::any_of(call->arguments(), mayBeSwizzle))
      child = asPlainOperator(context, *call);
  }
}

class InstantiationHook final : public TemplateInstantiationCallback {
public:
  explicit InstantiationHook(size_t& count) : count_(count) {}

  void atTemplateBegin(const Sema& sema, const Sema::CodeSynthesisContext& step) override {
    if (sema.CodeSynthesisContexts.size() <= 1) // each kernel is instantiated on a new thread
      stack_.emplace();
    if (step.Kind != Sema::CodeSynthesisContext::TemplateInstantiation)
      return;
    if (++count_ == limits::instantiations + 1)
      reportFatalError(sema.Diags, step.PointOfInstantiation,
                       fmt::format("templates are instantiated more than {} times", limits::instantiations));
    if (stack_->isLow())
      reportFatalError(sema.Diags, step.PointOfInstantiation, "templates are nested too deeply");
    const auto* function = dyn_cast_or_null<FunctionDecl>(step.Entity);
    const FunctionDecl* pattern = function ? function->getTemplateInstantiationPattern() : nullptr;
    if (pattern && !pattern->isFromASTFile() && pattern->getBody() && prepared_.insert(pattern).second)
      exposeSwizzleOperators(sema.Context, *pattern->getBody());
  }

  void atTemplateEnd(const Sema&, const Sema::CodeSynthesisContext&) override {}
  void initialize(const Sema&) override {}
  void finalize(const Sema&) override {}

private:
  size_t& count_;
  std::optional<limits::StackGauge> stack_;
  llvm::DenseSet<const FunctionDecl*> prepared_;
};

} // namespace

void hookInstantiations(Sema& sema, size_t& count) {
  sema.TemplateInstCallbacks.push_back(std::make_unique<InstantiationHook>(count));
}

} // namespace ingot::frontend
