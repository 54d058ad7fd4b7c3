#pragma once

#include <type_traits>

namespace ingot {

template <typename T>
constexpr T divideRoundingUp(T value, std::type_identity_t<T> divisor) {
  return value / divisor + (value % divisor != 0);
}

template <typename T>
constexpr T roundUp(T value, std::type_identity_t<T> multiple) {
  return divideRoundingUp(value, multiple) * multiple;
}

} // namespace ingot
