// What the front end's rewrites and built-ins expand to.
#pragma once

#include "ingot/primitives.h"
#include "ingot/traits.h"

// Both become constants when a kernel is emitted.
extern "C" {
[[gnu::const]] bool __ingot_fast_math();
[[gnu::const]] bool __ingot_is_function_constant_defined(const constant void* name);
}

#define is_function_constant_defined(name) __ingot_is_function_constant_defined(&(name))

namespace __ingot {

template <typename T>
using if_class = typename only_if<__is_class(T), __remove_cv(T)>::type;
template <typename T>
using if_narrow_float = typename only_if<__is_same(T, half) || __is_same(T, __bf16), float>::type;

// `(arm(), x)` is `x`, but a copy if `x` is an object of class type outside the thread address space.
struct arm {
  template <typename T>
  friend constexpr if_class<T> operator,(arm, device T& object) {
    return object;
  }
  template <typename T>
  friend constexpr if_class<T> operator,(arm, threadgroup T& object) {
    return object;
  }
  template <typename T>
  friend constexpr if_class<T> operator,(arm, constant T& object) {
    return object;
  }
};

// `(widen(), x)` is `x`, but a float if `x` is a half or a bfloat.
struct widen {
  template <typename T>
  friend constexpr if_narrow_float<T> operator,(widen, T value) {
    return value;
  }
};

template <typename Character, Character... Text>
constexpr constant Character string[] = {Text..., 0};

template <unsigned long Length>
auto& in_constant_space(const char (&text)[Length]) {
  return *(const constant char (*)[Length])&text;
}

} // namespace __ingot

#define __func__ ::__ingot::in_constant_space(__func__)

template <typename Character, Character... Text>
constexpr auto& operator""_ingot_constant() {
  return __ingot::string<Character, Text...>;
}
