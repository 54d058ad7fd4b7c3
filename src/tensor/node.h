// What a Symbol refers to: one step of a graph, as the user described it.
#pragma once

#include "tensor/operations.h"

namespace ingot::tensor {

struct Node {
  struct Placeholder {
    /// Absent if it is unranked.
    std::optional<Shape> shape;
  };
  struct Apply {
    Operation operation;
    Signature signature;
  };
  struct Map {
    std::string expression;
    std::vector<std::string> names;
  };
  struct Convert {};
  struct Permute {
    Shape axes;
  };
  struct Transpose {
    int64_t first, second;
  };
  struct Reshape {
    Shape shape;
  };
  struct Concat {
    int64_t axis;
  };
  struct Reduce {
    Reduction reduction;
    Shape axes;
    bool keepsAxes;
  };
  struct Softmax {
    int64_t axis;
  };
  struct Matmul {};
  struct Convolve {
    Window window;
    int64_t groups;
  };
  struct Pool {
    Reduction reduction;
    std::array<int64_t, 2> size;
    Window window;
  };
  struct Upsample {
    std::array<int64_t, 2> factor;
  };

  DType dtype;
  /// A Scalar is a literal, and a Tensor a constant.
  std::variant<Placeholder, Scalar, Tensor, Apply, Map, Convert, Permute, Transpose, Reshape, Concat, Reduce,
               Softmax, Matmul, Convolve, Pool, Upsample>
      step;
  bool isWeak = false;
  std::vector<std::shared_ptr<const Node>> inputs;
  /// The longest path to a node without inputs.
  size_t depth = 0;
};

/// The nodes of a graph, each after its inputs.
struct Program {
  std::vector<const Node*> nodes;
  /// The placeholders, then the constants.
  std::vector<const Node*> inputs;
  std::vector<std::shared_ptr<const Node>> outputs;
};

} // namespace ingot::tensor
