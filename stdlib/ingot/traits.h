// The few type traits that the built-in types themselves need.
#pragma once

// `vec` has a namespace of its own, with no function that a user could name: Apple's vectors are built-in
// types, from which argument-dependent lookup finds nothing.
namespace __ingot {

template <class T, int N, bool Packed = false>
struct vec;

template <bool Condition, class T>
struct only_if {};
template <class T>
struct only_if<true, T> {
  using type = T;
};
template <bool Condition, class T = int>
using if_ = typename only_if<Condition, T>::type;

template <bool Condition, class Then, class Else>
using choose = __type_pack_element<Condition, Else, Then>;

// Keeps a parameter out of template argument deduction.
template <class T>
using same = if_<true, T>;

template <class T>
T __without_qualifiers(T);
template <class T>
T&& __declval();
// The type of a value read from a `T`: no reference, const, volatile or address space.
template <class T>
using value_of = decltype(__without_qualifiers(__declval<T>()));

template <class T>
struct shape {
  using element = T;
  template <class U>
  using with_element = U;
  static constexpr int size = 0;
};
template <class T, int N, bool Packed>
struct shape<vec<T, N, Packed>> {
  using element = T;
  template <class U>
  using with_element = vec<U, N>;
  static constexpr int size = N;
};

template <class T>
using element_of = typename shape<T>::element;
// `with_element<float4, int>` is `int4`, and `with_element<float, int>` is `int`.
template <class T, class U>
using with_element = typename shape<T>::template with_element<U>;
template <class T>
constexpr bool is_vector = shape<T>::size != 0;

template <class T>
constexpr bool is_narrow_float = __is_same(T, half) || __is_same(T, __bf16);

// A cast between any two scalars. Clang has none between half and bfloat.
template <class To, class From>
constexpr To __convert(From value) {
  return To(choose < is_narrow_float<To> && is_narrow_float<From> && !__is_same(To, From), float,
            From > (value));
}

} // namespace __ingot
