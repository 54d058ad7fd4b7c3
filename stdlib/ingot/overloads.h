// How one scalar function comes to accept vectors.
//
// Scalar overloads are plain functions, as Apple's are, so that they rank the same against a user's overloads
// and accept classes with conversion operators. One variadic template for each name takes the rest: vectors,
// packed vectors, scalars among vectors, and bfloat. It loses to any overload that a user adds.
#pragma once

#include "ingot/builtin_types.h"

namespace metal::__detail {

using namespace __ingot;

// What a function's template accepts, as bits.
constexpr int floats = 1;
constexpr int integer_vectors = 2;
constexpr int integer_scalars = 4;
constexpr int integers = integer_vectors | integer_scalars;

template <class T>
constexpr bool is_integer = __is_integral(T) && !__is_same(T, bool);

template <class... A>
struct first_vector {
  using type = void;
};
template <class A, class... Rest>
struct first_vector<A, Rest...> : first_vector<Rest...> {};
template <class T, int N, bool Packed, class... Rest>
struct first_vector<vec<T, N, Packed>, Rest...> {
  using type = vec<T, N>;
};

template <class A, class... Rest>
struct common_scalar {
  using type = A;
};
template <class A, class B, class... Rest>
struct common_scalar<A, B, Rest...> : common_scalar<decltype(true ? A() : B()), Rest...> {};

template <int Kinds, class Vector, class... A>
struct operand_type : only_if<(__is_floating_point(element_of<Vector>)
                                   ? Kinds & floats
                                   : is_integer<element_of<Vector>> && Kinds & integer_vectors) &&
                                  (__is_convertible(A, Vector) && ...),
                              Vector> {};
template <int Kinds, class... A>
struct operand_type<Kinds, void, A...>
    : choose<Kinds & integer_scalars && (is_integer<A> && ...), common_scalar<A...>,
             only_if<Kinds & floats && (__is_same(A, bfloat) || ...) && (__is_arithmetic(A) && ...), float>> {
};
template <int Kinds>
struct operand_type<Kinds, void> {};

// The type to which a call converts all its arguments.
template <int Kinds, int Arity, class... A>
using operand =
    typename operand_type<sizeof...(A) == Arity ? Kinds : 0, typename first_vector<A...>::type, A...>::type;

// Applies `function` to each component of `values`, which all have the shape of `Result`.
template <class Result, class Function, class... T>
constexpr Result map(Function function, T... values) {
  constexpr int size = shape<Result>::size;
  if constexpr (size == 0)
    return function(values...);
  else if constexpr (size == 1)
    return Result(function(values.x...));
  else if constexpr (size == 2)
    return Result(function(values.x...), function(values.y...));
  else if constexpr (size == 3)
    return Result(function(values.x...), function(values.y...), function(values.z...));
  else
    return Result(function(values.x...), function(values.y...), function(values.z...), function(values.w...));
}

} // namespace metal::__detail

// Declares the template of `name`, over the scalar overloads of `function` seen so far. `Result` is an alias
// template that gives the result type from the operand type.
#define __INGOT_COMPONENTWISE_AS(Result, name, arity, kinds, function)                                       \
  template <class... A>                                                                                      \
  Result<__detail::operand<__detail::kinds, arity, A...>> name(A... arguments) {                             \
    using T = __detail::operand<__detail::kinds, arity, A...>;                                               \
    return __detail::map<Result<T>>([](auto... scalars) { return function(scalars...); }, T(arguments)...);  \
  }
#define __INGOT_COMPONENTWISE(name, arity, kinds, function)                                                  \
  __INGOT_COMPONENTWISE_AS(__ingot::same, name, arity, kinds, function)

#define __INGOT_PARAMETERS_1(T) T x
#define __INGOT_PARAMETERS_2(T) T x, T y
#define __INGOT_PARAMETERS_3(T) T x, T y, T z

// Publishes the float function `__detail::function` and its fast twin as `name`, in metal, metal::precise and
// metal::fast, for all types but half.
#define __INGOT_FLOAT_VARIANTS(name, arity, function)                                                        \
  namespace precise {                                                                                        \
  inline float name(__INGOT_PARAMETERS_##arity(float)) {                                                     \
    return __detail::function(__INGOT_PARAMETERS_##arity());                                                 \
  }                                                                                                          \
  __INGOT_COMPONENTWISE(name, arity, floats, __detail::function)                                             \
  }                                                                                                          \
  namespace fast {                                                                                           \
  inline float name(__INGOT_PARAMETERS_##arity(float)) {                                                     \
    return __detail::fast::function(__INGOT_PARAMETERS_##arity());                                           \
  }                                                                                                          \
  __INGOT_COMPONENTWISE(name, arity, floats, __detail::fast::function)                                       \
  }                                                                                                          \
  inline float name(__INGOT_PARAMETERS_##arity(float)) {                                                     \
    if (__ingot_fast_math())                                                                                 \
      return __detail::fast::function(__INGOT_PARAMETERS_##arity());                                         \
    return __detail::function(__INGOT_PARAMETERS_##arity());                                                 \
  }                                                                                                          \
  __INGOT_COMPONENTWISE(name, arity, floats, name)

// The same, and for half by rounding the precise float result.
#define __INGOT_FLOAT_FUNCTION_AS(name, arity, function)                                                     \
  inline half name(__INGOT_PARAMETERS_##arity(half)) {                                                       \
    return __detail::function(__INGOT_PARAMETERS_##arity());                                                 \
  }                                                                                                          \
  __INGOT_FLOAT_VARIANTS(name, arity, function)
#define __INGOT_FLOAT_FUNCTION(name, arity) __INGOT_FLOAT_FUNCTION_AS(name, arity, name)
