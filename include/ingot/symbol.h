#pragma once

#include <ingot/tensor.h>

namespace ingot {

namespace tensor {
struct Node;
}

/// The elementwise operations. Operands are broadcast and promoted as in PyTorch.
enum class Operation {
  // clang-format off
  Negate, Abs, Sign, Relu, Floor, Ceil, Round, Not, Real, Imaginary, Conjugate, IsNan,
  Exp, Log, Sqrt, Rsqrt, Sin, Cos, Tanh, Sigmoid,
  Add, Subtract, Multiply, Divide, FloorDivide, Remainder, Power, Minimum, Maximum, And, Or, Xor,
  Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
  Select,
  // clang-format on
};

/// Such as "floor_divide".
INGOT_API const char* nameOf(Operation operation);

enum class Reduction { Sum, Product, Mean, Min, Max };

/// How a convolution or pooling moves over an image. Each pair is {vertical, horizontal}.
struct Window {
  std::array<int64_t, 2> stride{1, 1};
  std::array<int64_t, 2> padding{0, 0};
  std::array<int64_t, 2> dilation{1, 1};
};

/// A tensor that a Graph will compute. Types are checked here, and shapes when a graph meets its feeds.
class INGOT_API Symbol {
public:
  /// A number takes the type of the tensor that it meets, unless it is of a higher kind.
  Symbol(const Scalar& number);
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  Symbol(T number) : Symbol(Scalar(number)) {}

  /// A size of -1 takes any size.
  static Symbol placeholder(DType dtype, Shape shape);
  static Symbol unrankedPlaceholder(DType dtype);
  /// Fed with a Scalar, which travels with the launch, or a tensor of rank 0. It is promoted as a number is.
  static Symbol scalarPlaceholder(DType dtype);
  /// Read at each run.
  static Symbol constant(Tensor tensor);

  DType dtype() const;

  static Symbol apply(Operation operation, const std::vector<Symbol>& operands);
  /// An MSL expression of the named operands' elements, converted to `dtype`.
  static Symbol map(std::string_view expression, const std::vector<std::pair<std::string, Symbol>>& operands,
                    DType dtype);
  Symbol to(DType dtype) const;

  Symbol permute(Shape axes) const;
  Symbol transpose(int64_t first, int64_t second) const;
  /// One size may be -1.
  Symbol reshape(Shape shape) const;
  static Symbol concat(const std::vector<Symbol>& parts, int64_t axis);

  /// Over all axes if none is given. Integers are summed and multiplied in 64 bits, halves in float.
  Symbol reduce(Reduction reduction, Shape axes = {}, bool keepsAxes = false) const;
  Symbol softmax(int64_t axis) const;
  /// With NumPy's rules for vectors and batches.
  Symbol matmul(const Symbol& right) const;

  // On images of [batch, channels, height, width].
  /// `weights` is [outputs, channels / groups, height, width].
  Symbol conv2d(const Symbol& weights, const Window& window = {}, int64_t groups = 1) const;
  /// Without a window, the stride is `size`. A mean counts the padding as zeros.
  Symbol pool2d(Reduction reduction, std::array<int64_t, 2> size, std::optional<Window> window = {}) const;
  /// Repeats each pixel.
  Symbol upsample2d(std::array<int64_t, 2> factor) const;

  // Shorthands for apply().
  Symbol abs() const { return apply(Operation::Abs, {*this}); }
  Symbol relu() const { return apply(Operation::Relu, {*this}); }
  Symbol exp() const { return apply(Operation::Exp, {*this}); }
  Symbol log() const { return apply(Operation::Log, {*this}); }
  Symbol sqrt() const { return apply(Operation::Sqrt, {*this}); }
  Symbol rsqrt() const { return apply(Operation::Rsqrt, {*this}); }
  Symbol tanh() const { return apply(Operation::Tanh, {*this}); }
  Symbol sigmoid() const { return apply(Operation::Sigmoid, {*this}); }
  Symbol select(const Symbol& whereTrue, const Symbol& whereFalse) const {
    return apply(Operation::Select, {*this, whereTrue, whereFalse});
  }
  friend Symbol operator-(const Symbol& a) { return apply(Operation::Negate, {a}); }
  friend Symbol operator+(const Symbol& a, const Symbol& b) { return apply(Operation::Add, {a, b}); }
  friend Symbol operator-(const Symbol& a, const Symbol& b) { return apply(Operation::Subtract, {a, b}); }
  friend Symbol operator*(const Symbol& a, const Symbol& b) { return apply(Operation::Multiply, {a, b}); }
  friend Symbol operator/(const Symbol& a, const Symbol& b) { return apply(Operation::Divide, {a, b}); }
  friend Symbol operator==(const Symbol& a, const Symbol& b) { return apply(Operation::Equal, {a, b}); }
  friend Symbol operator!=(const Symbol& a, const Symbol& b) { return apply(Operation::NotEqual, {a, b}); }
  friend Symbol operator<(const Symbol& a, const Symbol& b) { return apply(Operation::Less, {a, b}); }
  friend Symbol operator<=(const Symbol& a, const Symbol& b) { return apply(Operation::LessEqual, {a, b}); }
  friend Symbol operator>(const Symbol& a, const Symbol& b) { return apply(Operation::Greater, {a, b}); }
  friend Symbol operator>=(const Symbol& a, const Symbol& b) {
    return apply(Operation::GreaterEqual, {a, b});
  }

private:
  friend class Graph;
  explicit Symbol(tensor::Node node, const std::vector<Symbol>& inputs);

  std::shared_ptr<const tensor::Node> node_;
};

} // namespace ingot
