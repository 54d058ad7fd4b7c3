// Vectors are a class template with real fields. Clang's own vector types have no constructors, pack bools
// into bits, and reinterpret where Metal converts.
#pragma once

#include "ingot/vector_operators.h"

#define __INGOT_IF_SIZE(condition) __attribute__((enable_if(condition, "wrong number of components")))

namespace __ingot {

template <class T, int N>
struct components {
  static_assert(N >= 1 && N <= 4, "a vector has at most four components");
};
template <class T>
struct components<T, 1> {
  T x;
  static constexpr components __splat(T s) { return {s}; }
  template <class V>
  static constexpr components __from(const V& v) {
    return {__convert<T>(v.x)};
  }
};
template <class T>
struct components<T, 2> {
  T x, y;
  static constexpr components __splat(T s) { return {s, s}; }
  template <class V>
  static constexpr components __from(const V& v) {
    return {__convert<T>(v.x), __convert<T>(v.y)};
  }
};
template <class T>
struct components<T, 3> {
  T x, y, z;
  static constexpr components __splat(T s) { return {s, s, s}; }
  template <class V>
  static constexpr components __from(const V& v) {
    return {__convert<T>(v.x), __convert<T>(v.y), __convert<T>(v.z)};
  }
};
template <class T>
struct components<T, 4> {
  T x, y, z, w;
  static constexpr components __splat(T s) { return {s, s, s, s}; }
  template <class V>
  static constexpr components __from(const V& v) {
    return {__convert<T>(v.x), __convert<T>(v.y), __convert<T>(v.z), __convert<T>(v.w)};
  }
};

template <class T, int N, bool Packed>
struct alignas(sizeof(T) * (Packed   ? 1
                            : N == 3 ? 4
                                     : N)) vec : components<T, N>,
                                                 vector_operators<T, N> {
  using __element = T;
  using __base = components<T, N>;
  static constexpr int __size = N;

  vec() = default;

  constexpr vec(T scalar) : __base(__base::__splat(scalar)) {}
  template <class U, if_<is_narrow_float<T> && is_narrow_float<U> && !__is_same(T, U)> = 0>
  constexpr explicit vec(U scalar) : vec(__convert<T>(scalar)) {}

  // A list in braces may be short, and is filled with zeros.
  constexpr vec(T x, T y) __INGOT_IF_SIZE(N >= 2) : __base{x, y} {}
  constexpr vec(T x, T y, T z) __INGOT_IF_SIZE(N >= 3) : __base{x, y, z} {}
  constexpr vec(T x, T y, T z, T w) __INGOT_IF_SIZE(N == 4) : __base{x, y, z, w} {}

  // Shipped kernels make four components of these three, too.
  template <bool P>
  constexpr vec(vec<T, 2, P> a, T z) __INGOT_IF_SIZE(N >= 3) : __base{a.x, a.y, z} {}
  template <bool P>
  constexpr vec(T x, vec<T, 2, P> b) __INGOT_IF_SIZE(N == 3) : __base{x, b.x, b.y} {}
  template <bool P>
  constexpr vec(vec<T, 2, P> a, T z, T w) __INGOT_IF_SIZE(N == 4) : __base{a.x, a.y, z, w} {}
  template <bool P>
  constexpr vec(T x, vec<T, 2, P> b, T w) __INGOT_IF_SIZE(N == 4) : __base{x, b.x, b.y, w} {}
  template <bool P>
  constexpr vec(T x, T y, vec<T, 2, P> c) __INGOT_IF_SIZE(N == 4) : __base{x, y, c.x, c.y} {}
  template <bool P, bool Q>
  constexpr vec(vec<T, 2, P> a, vec<T, 2, Q> b) __INGOT_IF_SIZE(N == 4) : __base{a.x, a.y, b.x, b.y} {}
  template <bool P>
  constexpr vec(vec<T, 3, P> a, T w) __INGOT_IF_SIZE(N == 4) : __base{a.x, a.y, a.z, w} {}
  template <bool P>
  constexpr vec(T x, vec<T, 3, P> b) __INGOT_IF_SIZE(N == 4) : __base{x, b.x, b.y, b.z} {}

  template <bool P, if_<P != Packed> = 0>
  constexpr vec(const vec<T, N, P>& other) : __base(__base::__from(other)) {}
  template <class U, bool P, if_<!__is_same(T, U)> = 0>
  constexpr explicit vec(vec<U, N, P> other) : __base(__base::__from(other)) {}

  // The implicit copy operations do not accept volatile objects.
  template <bool P>
  vec(const volatile vec<T, N, P>& other) : __base(__base::__from(other)) {}
  template <class V, if_<__is_volatile(V)> = 0>
  void operator=(this V& self, vec<T, N> value) {
    for (int i = 0; i < N; ++i)
      self[i] = value[i];
  }
};

} // namespace __ingot
