#include <ingot/graph.h>

#include "runtime/refuse.h"
#include "runtime/trace.h"
#include "tensor/lowering.h"
#include "tensor/recent_cache.h"
#include "tensor/shapes.h"

#include <algorithm>
#include <unordered_set>

namespace ingot {
namespace {

using runtime::refuse;
using runtime::trace::Category;
using tensor::describe;
using tensor::Node;
using tensor::Plan;

constexpr size_t plansPerGraph = 64;

uint64_t addressOf(const Tensor& tensor) {
  return tensor.buffer().address() + tensor.offset() * sizeOf(tensor.dtype());
}

tensor::Slot slotOf(const Tensor& tensor) {
  return {&tensor.buffer(), tensor.offset() * int64_t(sizeOf(tensor.dtype()))};
}

void appendToKey(std::string& key, const Tensor& tensor) {
  key += char(tensor.rank());
  for (const Shape* numbers : {&tensor.shape(), &tensor.strides()})
    key.append(reinterpret_cast<const char*>(numbers->data()), numbers->size() * sizeof(int64_t));
}

} // namespace

class Graph::State {
public:
  using Inputs = std::vector<const Feed*>;

  State(std::vector<std::shared_ptr<const Node>> placeholders,
        std::vector<std::shared_ptr<const Node>> outputs, std::string name)
      : name_(std::move(name)), placeholders_(std::move(placeholders)) {
    program_.outputs = std::move(outputs);
    std::unordered_set<const Node*> seen;
    for (const auto& node : placeholders_) {
      if (!std::holds_alternative<Node::Placeholder>(node->step) || !seen.insert(node.get()).second)
        refuse("{}: input {} is not a placeholder, or is listed twice", name_, program_.inputs.size());
      program_.inputs.push_back(node.get());
    }
    program_.nodes = program_.inputs;
    for (const auto& output : program_.outputs)
      collect(*output, seen);
  }

  /// The feeds, checked, and then the constants.
  Inputs inputsFor(const Device& device, const std::vector<Feed>& feeds) const {
    if (feeds.size() != placeholders_.size())
      refuse("{}: expected {} feeds, but got {}", name_, placeholders_.size(), feeds.size());
    Inputs inputs;
    inputs.reserve(program_.inputs.size());
    for (size_t index = 0; index < feeds.size(); ++index) {
      checkFeed(device, index, feeds[index]);
      inputs.push_back(&feeds[index]);
    }
    for (size_t index = 0; index < constants_.size(); ++index) {
      const auto& constant = std::get<Tensor>(constants_[index]);
      checkTensor(device, "constant", index, constant, constant.dtype());
      inputs.push_back(&constants_[index]);
    }
    return inputs;
  }

  void checkResults(const Device& device, const std::vector<Tensor>& results) const {
    if (results.size() != program_.outputs.size())
      refuse("{}: expected {} results, but got {}", name_, program_.outputs.size(), results.size());
    for (size_t index = 0; index < results.size(); ++index)
      checkTensor(device, "result", index, results[index], program_.outputs[index]->dtype);
  }

  std::shared_ptr<const Plan> planFor(const Device& device, const Inputs& inputs,
                                      const std::vector<Tensor>* results) {
    std::string key = device.name() + ':';
    for (const Feed* input : inputs) {
      if (const auto* tensor = std::get_if<Tensor>(input))
        appendToKey(key, *tensor);
      else
        key += 's';
    }
    for (size_t index = 0; results && index < results->size(); ++index)
      appendToKey(key, (*results)[index]);
    return plans_.get(key, [&] {
      const runtime::trace::Scope scope(Category::Graph, "plan", name_);
      for (size_t index = 0; results && index < results->size(); ++index)
        if (const Tensor& result = (*results)[index]; tensor::mayRepeatElements(result.layout()))
          refuse("{}: result {} has the strides {} for the shape {}, so its elements may share memory", name_,
                 index, describe(result.strides()), describe(result.shape()));
      return tensor::lower(program_, device, inputs, results);
    });
  }

  void queue(const Stream& stream, const Plan& plan, const Inputs& inputs,
             const std::vector<Tensor>& results) {
    const runtime::trace::Scope scope(Category::Graph, "run", name_);
    std::vector<tensor::Slot> slots;
    slots.reserve(inputs.size() + results.size());
    for (size_t index = 0; index < inputs.size(); ++index) {
      if (const auto* tensor = std::get_if<Tensor>(inputs[index]))
        slots.push_back(slotOf(*tensor));
      else
        slots.push_back({.scalar = std::get<Scalar>(*inputs[index]).to(program_.inputs[index]->dtype)});
    }
    for (const Tensor& result : results)
      slots.push_back(slotOf(result));
    plan.run(stream, std::move(slots), scratch_);
  }

  /// Whether writing the results could change what the plan has yet to read.
  static bool interferes(const Plan& plan, const Inputs& inputs, const std::vector<Tensor>& results) {
    for (const Tensor& result : results) {
      for (size_t index = 0; index < inputs.size(); ++index) {
        const auto* input = std::get_if<Tensor>(inputs[index]);
        if (input && input->overlaps(result) &&
            !(plan.worksInPlace(index) && addressOf(*input) == addressOf(result) &&
              sizeOf(input->dtype()) == sizeOf(result.dtype())))
          return true;
      }
      if (std::any_of(results.data(), &result, [&](const Tensor& other) { return other.overlaps(result); }))
        return true;
    }
    return false;
  }

private:
  void collect(const Node& node, std::unordered_set<const Node*>& seen) {
    if (!seen.insert(&node).second)
      return;
    if (std::holds_alternative<Node::Placeholder>(node.step))
      refuse("{}: the outputs depend on a placeholder of {} that is not among the {} inputs", name_,
             nameOf(node.dtype), placeholders_.size());
    if (const auto* constant = std::get_if<Tensor>(&node.step)) {
      program_.inputs.push_back(&node);
      constants_.emplace_back(*constant);
    }
    for (const auto& input : node.inputs)
      collect(*input, seen);
    program_.nodes.push_back(&node);
  }

  void checkTensor(const Device& device, const char* role, size_t index, const Tensor& tensor,
                   DType dtype) const {
    if (!tensor)
      refuse("{}: {} {} is a null handle", name_, role, index);
    if (tensor.device() != device)
      refuse("{}: the stream is on {}, but {} {} is on {}", name_, device.name(), role, index,
             tensor.device().name());
    if (tensor.dtype() != dtype)
      refuse("{}: {} {} must be {}, but is {}", name_, role, index, nameOf(dtype), nameOf(tensor.dtype()));
  }

  void checkFeed(const Device& device, size_t index, const Feed& feed) const {
    static const Shape noAxes;
    const Node& node = *placeholders_[index];
    const auto* tensor = std::get_if<Tensor>(&feed);
    if (tensor)
      checkTensor(device, "feed", index, *tensor, node.dtype);
    else if (const auto& number = std::get<Scalar>(feed);
             isFloating(number.dtype()) && node.dtype < DType::Float16)
      refuse("{}: feed {} must be {}, but is the real number {}", name_, index, nameOf(node.dtype),
             number.toString());
    const Shape& shape = tensor ? tensor->shape() : noAxes;
    const auto& expected = std::get<Node::Placeholder>(node.step).shape;
    const auto matches = [](int64_t wanted, int64_t size) { return wanted == -1 || wanted == size; };
    if (expected && !std::ranges::equal(*expected, shape, matches))
      refuse("{}: feed {} must have the shape {}, but has {}", name_, index, describe(*expected),
             describe(shape));
  }

  const std::string name_;
  const std::vector<std::shared_ptr<const Node>> placeholders_;
  tensor::Program program_;
  std::vector<Feed> constants_;
  tensor::RecentCache<std::shared_ptr<const Plan>> plans_{plansPerGraph};
  tensor::Scratch scratch_;
};

Graph::Graph(const std::vector<Symbol>& placeholders, const std::vector<Symbol>& outputs, std::string name) {
  const auto nodesOf = [](const std::vector<Symbol>& symbols) {
    std::vector<std::shared_ptr<const Node>> nodes(symbols.size());
    std::ranges::transform(symbols, nodes.begin(), &Symbol::node_);
    return nodes;
  };
  state_ = std::make_shared<State>(nodesOf(placeholders), nodesOf(outputs), std::move(name));
}

std::vector<Tensor> Graph::run(const Stream& stream, const std::vector<Feed>& feeds) const {
  const Device device = stream.device();
  const State::Inputs inputs = state_->inputsFor(device, feeds);
  const auto plan = state_->planFor(device, inputs, nullptr);
  std::vector<Tensor> results;
  results.reserve(plan->results.size());
  for (const tensor::View& result : plan->results)
    results.push_back(Tensor::empty(device, result.dtype, result.layout.shape));
  state_->queue(stream, *plan, inputs, results);
  return results;
}

void Graph::run(const Stream& stream, const std::vector<Feed>& feeds,
                const std::vector<Tensor>& results) const {
  const Device device = stream.device();
  const State::Inputs inputs = state_->inputsFor(device, feeds);
  state_->checkResults(device, results);
  const auto plan = state_->planFor(device, inputs, &results);
  if (!State::interferes(*plan, inputs, results))
    return state_->queue(stream, *plan, inputs, results);
  const std::vector<Tensor> copies = run(stream, feeds);
  for (size_t index = 0; index < results.size(); ++index)
    results[index].copyFrom(copies[index], stream);
}

GraphSummary Graph::summarize(const Device& device, const std::vector<Feed>& feeds) const {
  return state_->planFor(device, state_->inputsFor(device, feeds), nullptr)->summary();
}

struct GraphCache::State : tensor::RecentCache<Graph> {
  using RecentCache::RecentCache;
};

GraphCache::GraphCache(size_t capacity) : state_(std::make_shared<State>(capacity)) {}

std::string GraphCache::key(std::string_view name, const std::vector<Feed>& feeds, bool includesShapes) {
  std::string key(name);
  for (const Feed& feed : feeds) {
    const auto* tensor = std::get_if<Tensor>(&feed);
    key += ':';
    key += nameOf(tensor ? tensor->dtype() : std::get<Scalar>(feed).dtype());
    if (tensor)
      key += includesShapes ? fmt::format("[{}]", fmt::join(tensor->shape(), ",")) : "[...]";
  }
  return key;
}

Graph GraphCache::get(const std::string& key, const std::function<Graph()>& build) const {
  return state_->get(key, build);
}

size_t GraphCache::size() const {
  return state_->size();
}

} // namespace ingot
