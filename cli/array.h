#pragma once

#include "npy.h"

#include <ingot/ingot.h>

namespace ingot::cli {

/// Elements of an MSL type, laid out as a kernel sees them. What does not fit the type is an ArgumentError.
class Array {
public:
  static Array zeros(const TypeInfo& type, std::vector<uint64_t> shape);
  /// The numbers fill the scalars of one element after another.
  static Array fromNumbers(const TypeInfo& type, const std::vector<ConstantScalar>& numbers);
  /// Numbers are converted, range-checked. Records, and whatever is given for bytes or void, are taken as
  /// they are.
  static Array fromNpy(const TypeInfo& type, NpyArray source);

  NpyArray toNpy() const;
  /// In the manner of NumPy, with the middle of a long array left out.
  std::string toText() const;

  /// Counts whole elements: a float4 is one.
  std::vector<uint64_t> shape;
  std::string bytes;

private:
  struct Scalar {
    uint64_t offset;
    ScalarType type;
  };

  explicit Array(const TypeInfo& type);

  void addScalars(const TypeInfo& type, uint64_t offset);
  bool isUniform() const;
  template <typename Source>
  void fill(uint64_t count, const Source& number);
  void takeBytes(NpyArray source);
  void takeNumbers(NpyArray source);
  std::string elementText(uint64_t index) const;
  std::string rowsText(size_t axis, uint64_t first) const;

  std::string typeName_;
  uint64_t elementSize_;
  /// Those of one element, in order.
  std::vector<Scalar> scalars_;
  /// The file that this came from, without its data, if it was taken byte for byte.
  std::optional<NpyArray> origin_;
  /// The shape of the file that this came from, in scalars.
  std::optional<std::vector<uint64_t>> scalarShape_;
};

} // namespace ingot::cli
