#include <ingot/tensor.h>

#include "tensor/shapes.h"

#include <fmt/format.h>

#include <ostream>

namespace ingot {
namespace {

constexpr int64_t mostElements = 1000;
constexpr int64_t edgeElements = 3;
constexpr std::string_view opening = "tensor(";

class Printer {
public:
  explicit Printer(const Tensor& tensor) : tensor_(tensor), isAbridged_(tensor.count() > mostElements) {}

  std::string print(size_t axis, int64_t offset) {
    const DType dtype = tensor_.dtype();
    if (axis == tensor_.rank()) {
      uint64_t bits = 0;
      tensor_.buffer().read(&bits, sizeOf(dtype), offset * sizeOf(dtype));
      --budget_;
      return Scalar::fromBytes(dtype, &bits).toString();
    }
    const int64_t size = tensor_.shape()[axis];
    std::vector<std::string> parts;
    for (int64_t index = 0; index < size; ++index) {
      if (budget_ <= 0 || (isAbridged_ && index == edgeElements && size > 2 * edgeElements)) {
        parts.emplace_back("...");
        index = size - edgeElements;
      }
      if (budget_ <= 0)
        break;
      parts.push_back(print(axis + 1, offset + index * tensor_.strides()[axis]));
    }
    const std::string separator =
        axis + 1 == tensor_.rank() ? ", " : ",\n" + std::string(opening.size() + axis + 1, ' ');
    return fmt::format("[{}]", fmt::join(parts, separator));
  }

private:
  const Tensor& tensor_;
  const bool isAbridged_;
  /// With many axes, the edges alone are too many.
  int64_t budget_ = 2 * mostElements;
};

} // namespace

std::string Tensor::toString(const Stream& stream) const {
  (stream ? stream : device().stream()).wait();
  return fmt::format("{}{}, shape={}, dtype={}, device={})", opening,
                     count() == 0 ? "[]" : Printer(*this).print(0, offset()), tensor::describe(shape()),
                     nameOf(dtype_), device().name());
}

std::ostream& operator<<(std::ostream& output, const Tensor& tensor) {
  return output << tensor.toString();
}

} // namespace ingot
