// The type rules and the MSL of each elementwise operation.
#pragma once

#include <ingot/symbol.h>

#include <span>

namespace ingot::tensor {

struct OperandType {
  DType dtype;
  /// A number or scalar placeholder, whose width does not count.
  bool isWeak;
};

DType commonType(std::span<const OperandType> operands);

struct Signature {
  /// What each operand is converted to.
  std::vector<DType> operands;
  DType result;
  /// A format string that takes the operands, each in its arithmetic type.
  const char* pattern;
};

/// Refuses types that the operation does not take.
Signature signatureOf(Operation operation, std::span<const OperandType> operands);

/// A format string that converts its one operand.
std::string conversionPattern(DType from, DType to);

} // namespace ingot::tensor
