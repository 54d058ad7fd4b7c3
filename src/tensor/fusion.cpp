#include "tensor/fusion.h"

#include "tensor/dtype.h"

#include <unordered_map>
#include <unordered_set>

namespace ingot::tensor {

Shape Fusion::extent() const {
  Shape shape = domain;
  for (size_t axis = 0; isPerRow && axis < shape.size(); ++axis)
    if (reduced[axis])
      shape[axis] = 1;
  return shape;
}

TermPtr load(const View& view) {
  return std::make_shared<Term>(Term{view.dtype, view});
}

TermPtr literal(const Scalar& value) {
  return std::make_shared<Term>(Term{value.dtype(), value});
}

TermPtr convert(TermPtr term, DType dtype) {
  if (term->dtype == dtype)
    return term;
  if (const auto* value = term->as<Scalar>())
    return literal(value->to(dtype));
  return std::make_shared<Term>(
      Term{dtype, Term::Formula{"", conversionPattern(term->dtype, dtype)}, {term}});
}

TermPtr apply(Operation operation, const Signature& signature, std::vector<TermPtr> operands) {
  for (size_t index = 0; index < operands.size(); ++index) {
    const DType dtype = signature.operands[index];
    operands[index] = convert(convert(operands[index], dtype), arithmeticTypeOf(dtype));
  }
  return std::make_shared<Term>(
      Term{signature.result, Term::Formula{nameOf(operation), signature.pattern}, std::move(operands)});
}

TermPtr apply(Operation operation, std::vector<TermPtr> operands) {
  const std::vector types(operands.size(), OperandType{operands[0]->dtype, false});
  return apply(operation, signatureOf(operation, types), std::move(operands));
}

std::vector<const Term*> termsOf(const std::vector<TermPtr>& roots) {
  std::vector<const Term*> terms;
  std::unordered_set<const Term*> seen;
  const auto visit = [&](const auto& self, const Term* term) -> void {
    if (!seen.insert(term).second)
      return;
    for (const TermPtr& operand : term->operands)
      self(self, operand.get());
    terms.push_back(term);
  };
  for (const TermPtr& root : roots)
    visit(visit, root.get());
  return terms;
}

TermPtr changeLoads(const TermPtr& root, const std::function<std::optional<Layout>(const Layout&)>& change) {
  std::unordered_map<const Term*, TermPtr> changed;
  for (const Term* term : termsOf({root})) {
    auto copy = std::make_shared<Term>(*term);
    for (TermPtr& operand : copy->operands)
      operand = changed.at(operand.get());
    if (const auto* view = term->as<View>()) {
      const std::optional<Layout> layout = change(view->layout);
      if (!layout)
        return nullptr;
      copy->form = view->with(*layout);
    }
    changed.emplace(term, std::move(copy));
  }
  return changed.at(root.get());
}

} // namespace ingot::tensor
