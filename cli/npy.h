// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ingot::cli {

/// Little-endian and in C order, however its file had it.
struct NpyArray {
  /// NumPy's letter: b, i, u, f or c; V for records and other opaque items.
  char kind = 'V';
  uint64_t itemSize = 1;
  /// Of records: the fields as the header spells them.
  std::string fields;
  std::vector<uint64_t> shape;
  std::string data;
};

/// The product of `shape` and `factor`. Throws ArgumentError if that overflows.
uint64_t product(const std::vector<uint64_t>& shape, uint64_t factor = 1);

/// Throws ArgumentError.
NpyArray parseNpy(std::string bytes);
std::string formatNpy(const NpyArray& array);

} // namespace ingot::cli
