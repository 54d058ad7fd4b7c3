// For running one's own MSL over broadcast, strided tensors.
#pragma once

#include <ingot/graph.h>

namespace ingot {

/// An MSL expression that is applied to each element.
class INGOT_API Elementwise {
public:
  /// In `expression`, such as "a * x + y", each name has the type of its operand.
  Elementwise(std::string expression, std::vector<std::string> names);

  /// The result has the promoted type of the operands, unless `dtype` is given.
  Tensor operator()(const Stream& stream, const std::vector<Feed>& operands,
                    std::optional<DType> dtype = {}) const;
  void operator()(const Stream& stream, const std::vector<Feed>& operands, const Tensor& result) const;

private:
  Graph graphFor(const std::vector<Feed>& operands, std::optional<DType> dtype) const;

  std::string expression_;
  std::vector<std::string> names_;
  GraphCache graphs_;
};

/// A table of [elements, operands]: for each element of the operands' broadcast shape, in row-major order,
/// how many elements it lies from each operand's first. It is Int32 if all offsets fit, and otherwise Int64.
INGOT_API Tensor offsetTable(const Stream& stream, const std::vector<Tensor>& operands);

} // namespace ingot
