// The operators of vectors, shared by the aligned and the packed form.
#pragma once

#include "ingot/swizzles.h"

// Returns the `Result` whose components are `Component(x, ...)`, `Component(y, ...)` and so on.
#define __INGOT_RETURN_COMPONENTS(Result, Component, ...)                                                    \
  if constexpr (N == 1)                                                                                      \
    return Result(Component(x, __VA_ARGS__));                                                                \
  else if constexpr (N == 2)                                                                                 \
    return Result(Component(x, __VA_ARGS__), Component(y, __VA_ARGS__));                                     \
  else if constexpr (N == 3)                                                                                 \
    return Result(Component(x, __VA_ARGS__), Component(y, __VA_ARGS__), Component(z, __VA_ARGS__));          \
  else                                                                                                       \
    return Result(Component(x, __VA_ARGS__), Component(y, __VA_ARGS__), Component(z, __VA_ARGS__),           \
                  Component(w, __VA_ARGS__));

#define __INGOT_PREFIX(component, op) op a.component
#define __INGOT_INFIX(component, op) a.component op b.component
#define __INGOT_SHIFT(component, op) a.component op(b.component & (8 * sizeof(T) - 1))

#define __INGOT_UNARY(Result, op)                                                                            \
  friend constexpr Result operator op(Vector a) {                                                            \
    __INGOT_RETURN_COMPONENTS(Result, __INGOT_PREFIX, op)                                                    \
  }
#define __INGOT_BINARY(Result, op, Component)                                                                \
  friend constexpr Result operator op(Vector a, Vector b) {                                                  \
    __INGOT_RETURN_COMPONENTS(Result, Component, op)                                                         \
  }

#define __INGOT_COMPOUND(op)                                                                                 \
  template <class V, class Operand>                                                                          \
  constexpr V& operator op## = (this V & self, Operand operand) {                                            \
    self = self op operand;                                                                                  \
    return self;                                                                                             \
  }
#define __INGOT_STEP(op, step)                                                                               \
  template <class V>                                                                                         \
  constexpr V& operator op(this V& self) {                                                                   \
    return self step 1;                                                                                      \
  }                                                                                                          \
  template <class V>                                                                                         \
  constexpr auto operator op(this V& self, int) {                                                            \
    auto old = self;                                                                                         \
    self step 1;                                                                                             \
    return old;                                                                                              \
  }

namespace __ingot {

// The members deduce `this`, so that a result keeps the address space of its object.
struct vector_members : swizzles {
  template <class V>
  constexpr auto& operator[](this V& self, long index) {
    if (__builtin_is_constant_evaluated()) {
      if constexpr (V::__size > 1)
        if (index == 1)
          return self.y;
      if constexpr (V::__size > 2)
        if (index == 2)
          return self.z;
      if constexpr (V::__size > 3)
        if (index == 3)
          return self.w;
    }
    return (&self.x)[index];
  }

  // By value, or a store to `v.zw[0]` would be lost without a word.
  template <class V>
  constexpr auto operator[](this const V&& self, long index) {
    return self[index];
  }

  __INGOT_COMPOUND(+)
  __INGOT_COMPOUND(-)
  __INGOT_COMPOUND(*)
  __INGOT_COMPOUND(/)
  __INGOT_COMPOUND(%)
  __INGOT_COMPOUND(&)
  __INGOT_COMPOUND(|)
  __INGOT_COMPOUND(^)
  __INGOT_COMPOUND(<<)
  __INGOT_COMPOUND(>>)
  __INGOT_STEP(++, +=)
  __INGOT_STEP(--, -=)
};

// These are no templates, so that a scalar or a packed vector converts to the operand's type.
template <class T, int N, class Vector = vec<T, N>, class Mask = vec<bool, N>>
struct vector_operators : vector_members {
  __INGOT_UNARY(Vector, +)
  __INGOT_UNARY(Vector, -)
  __INGOT_UNARY(Mask, !)
  friend constexpr Vector operator~(Vector a) { return a ^ T(-1); }
  __INGOT_BINARY(Vector, +, __INGOT_INFIX)
  __INGOT_BINARY(Vector, -, __INGOT_INFIX)
  __INGOT_BINARY(Vector, *, __INGOT_INFIX)
  __INGOT_BINARY(Vector, /, __INGOT_INFIX)
  __INGOT_BINARY(Vector, %, __INGOT_INFIX)
  __INGOT_BINARY(Vector, &, __INGOT_INFIX)
  __INGOT_BINARY(Vector, |, __INGOT_INFIX)
  __INGOT_BINARY(Vector, ^, __INGOT_INFIX)
  __INGOT_BINARY(Vector, <<, __INGOT_SHIFT)
  __INGOT_BINARY(Vector, >>, __INGOT_SHIFT)
  __INGOT_BINARY(Mask, ==, __INGOT_INFIX)
  __INGOT_BINARY(Mask, !=, __INGOT_INFIX)
  __INGOT_BINARY(Mask, <, __INGOT_INFIX)
  __INGOT_BINARY(Mask, <=, __INGOT_INFIX)
  __INGOT_BINARY(Mask, >, __INGOT_INFIX)
  __INGOT_BINARY(Mask, >=, __INGOT_INFIX)
  __INGOT_BINARY(Mask, &&, __INGOT_INFIX)
  __INGOT_BINARY(Mask, ||, __INGOT_INFIX)
};

// The count of a shift may have any integer type.
template <class T, class U, int N, bool P, bool Q, if_<!__is_same(T, U) && __is_integral(U)> = 0>
constexpr vec<T, N> operator<<(vec<T, N, P> a, vec<U, N, Q> b) {
  return a << vec<T, N>(b);
}
template <class T, class U, int N, bool P, bool Q, if_<!__is_same(T, U) && __is_integral(U)> = 0>
constexpr vec<T, N> operator>>(vec<T, N, P> a, vec<U, N, Q> b) {
  return a >> vec<T, N>(b);
}

} // namespace __ingot
