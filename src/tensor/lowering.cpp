#include "tensor/lowering.h"

#include "runtime/refuse.h"
#include "tensor/products.h"
#include "tensor/shapes.h"

#include <algorithm>
#include <unordered_map>

namespace ingot::tensor {
namespace {

using runtime::refuse;

/// Gives the value of one node from those of its inputs.
struct NodeLowering {
  Fuser& fuser;
  const Node& node;
  std::vector<Lazy*> inputs;

  Lazy operator()(const Node::Placeholder&) const { refuse("a placeholder has no feed"); }
  Lazy operator()(const Tensor&) const { refuse("a constant has no slot"); }
  Lazy operator()(const Scalar& value) const { return {{}, literal(value)}; }
  Lazy operator()(const Node::Convert&) const { return inputs[0]->to(node.dtype); }

  Lazy operator()(const Node::Apply& step) const {
    return fuser.elementwise(nameOf(step.operation), inputs, [&](std::vector<TermPtr> terms) {
      return apply(step.operation, step.signature, std::move(terms));
    });
  }
  Lazy operator()(const Node::Map& step) const {
    return fuser.elementwise("map", inputs, [&](std::vector<TermPtr> terms) {
      return std::make_shared<Term>(
          Term{node.dtype, Term::Function{step.expression, step.names}, std::move(terms)});
    });
  }

  Lazy operator()(const Node::Permute& step) const {
    return fuser.view(*inputs[0], [&](const Layout& layout) { return layout.permute(step.axes); });
  }
  Lazy operator()(const Node::Transpose& step) const {
    return fuser.view(*inputs[0],
                      [&](const Layout& layout) { return layout.transpose(step.first, step.second); });
  }
  Lazy operator()(const Node::Reshape& step) const { return fuser.reshape(*inputs[0], step.shape); }
  Lazy operator()(const Node::Concat& step) const { return fuser.concat(inputs, step.axis, node.dtype); }

  Lazy operator()(const Node::Reduce& step) const {
    const size_t rank = inputs[0]->shape.size();
    Axes axes(step.axes.empty() ? (1U << rank) - 1 : 0);
    for (const int64_t axis : step.axes)
      if (!axes.flip(resolveAxis("reduce", axis, rank))[resolveAxis("reduce", axis, rank)])
        refuse("reduce: the axes {} name one twice", describe(step.axes));
    Lazy result = fuser.reduce(*inputs[0], step.reduction, axes, node.dtype);
    Shape shape;
    for (size_t axis = 0; axis < rank; ++axis)
      if (step.keepsAxes || !axes[axis])
        shape.push_back(result.shape[axis]);
    return fuser.reshape(result, shape);
  }
  Lazy operator()(const Node::Softmax& step) const { return fuser.softmax(*inputs[0], step.axis); }

  Lazy operator()(const Node::Matmul&) const {
    return multiplyMatrices(fuser, *inputs[0], *inputs[1], node.dtype);
  }
  Lazy operator()(const Node::Convolve& step) const {
    return convolve(fuser, *inputs[0], *inputs[1], step, node.dtype);
  }
  Lazy operator()(const Node::Pool& step) const { return pool(fuser, *inputs[0], step, node.dtype); }
  Lazy operator()(const Node::Upsample& step) const { return upsample(fuser, *inputs[0], step); }
};

Lazy valueOf(const Feed& feed, size_t slot, DType dtype) {
  if (const auto* tensor = std::get_if<Tensor>(&feed))
    return Lazy(View{slot, dtype, {tensor->shape(), tensor->strides()}});
  return {{}, std::make_shared<Term>(Term{dtype, Term::Parameter{slot}})};
}

} // namespace

std::shared_ptr<const Plan> lower(const Program& program, const Device& device,
                                  std::span<const Feed* const> inputs, const std::vector<Tensor>* results) {
  const auto plan = std::make_shared<Plan>(device, inputs.size(), program.outputs.size());
  plan->results.resize(program.outputs.size());
  Fuser fuser(*plan);
  std::unordered_map<const Node*, Lazy> values;
  for (size_t slot = 0; slot < inputs.size(); ++slot)
    values[program.inputs[slot]] = valueOf(*inputs[slot], slot, program.inputs[slot]->dtype);

  const auto writeResult = [&](Lazy& value, size_t index) {
    View& result = plan->results[index] = {inputs.size() + index, value.dtype(), Layout::dense(value.shape)};
    if (results && (*results)[index].shape() != value.shape)
      refuse("result {} must have the shape {}, but has {}", index, describe(value.shape),
             describe((*results)[index].shape()));
    if (results)
      result.layout.strides = (*results)[index].strides();
    const auto* memory = value.hasRows() ? nullptr : value.fusion.term->as<View>();
    if (memory && plan->redirect(*memory, result))
      return;
    fuser.store(value, result);
    if (!memory)
      value = Lazy(result);
  };

  for (const Node* node : program.nodes) {
    if (!values.contains(node)) {
      NodeLowering lowering{fuser, *node};
      for (const auto& input : node->inputs)
        lowering.inputs.push_back(&values.at(input.get()));
      values[node] = std::visit(lowering, node->step);
    }
    for (size_t index = 0; index < program.outputs.size(); ++index)
      if (program.outputs[index].get() == node)
        writeResult(values.at(node), index);
  }
  plan->finish();
  return plan;
}

} // namespace ingot::tensor
