// The functions that SIMD-groups and quad-groups have in common, for groups of `Size` consecutive lanes.
#pragma once

#include <metal_integer>
#include <metal_math>

namespace metal::__detail {

inline uint lane() {
  return __ingot_thread_index() % 32;
}

// Any value, through shuffles of 32 bits.
template <class T>
T shuffle(T value, uint source) {
  if constexpr (sizeof(T) <= 4 && shape<T>::size != 3) {
    using Bits = choose<sizeof(T) == 1, uchar, choose<sizeof(T) == 2, ushort, uint>>;
    return as_type<T>(Bits(__ingot_simd_shuffle(as_type<Bits>(value), source)));
  } else if constexpr (is_vector<T>) {
    return map<T>([=](auto component) { return shuffle(component, source); }, value);
  } else {
    return as_type<T>(shuffle(as_type<uint2>(value), source));
  }
}

// An operation of a reduction: its code for signed, unsigned and float elements, and itself.
#define __INGOT_REDUCTION(name, for_signed, for_unsigned, for_float, result)                                 \
  struct name {                                                                                              \
    template <class T>                                                                                       \
    static constexpr uint code = __is_floating_point(T) ? for_float                                          \
                                 : __is_signed(T)       ? for_signed                                         \
                                                        : for_unsigned;                                      \
    template <class T>                                                                                       \
    static T combine(T a, T b) {                                                                             \
      return result;                                                                                         \
    }                                                                                                        \
  };
__INGOT_REDUCTION(sum, __ingot_add, __ingot_add, __ingot_float_add, a + b)
__INGOT_REDUCTION(product, __ingot_multiply, __ingot_multiply, __ingot_float_multiply, a* b)
__INGOT_REDUCTION(minimum, __ingot_signed_min, __ingot_unsigned_min, __ingot_float_min, metal::min(a, b))
__INGOT_REDUCTION(maximum, __ingot_signed_max, __ingot_unsigned_max, __ingot_float_max, metal::max(a, b))
__INGOT_REDUCTION(bitwise_and, __ingot_and, __ingot_and, __ingot_and, a& b)
__INGOT_REDUCTION(bitwise_or, __ingot_or, __ingot_or, __ingot_or, a | b)
__INGOT_REDUCTION(bitwise_xor, __ingot_xor, __ingot_xor, __ingot_xor, a ^ b)

enum class lanes { all, below, up_to };

template <uint Size>
struct lane_group {
  static uint index() { return lane() % Size; }
  static uint first_lane() { return lane() - index(); }
  static uint ballot(bool predicate) {
    return __ingot_simd_ballot(predicate) >> first_lane() & ~0u >> (32 - Size);
  }
  static uint first_active() { return __builtin_ctz(ballot(true)); }

  template <class T>
  static T from(T value, uint source) {
    return shuffle(value, first_lane() + source % Size);
  }

  // Within runs of `modulo` lanes, from `distance` lanes above; beyond the run's end, from its `filling`.
  template <class T>
  static T from_run(T value, T filling, int distance, uint modulo) {
    uint position = index() & (modulo - 1);
    uint source = index() - position + ((position + distance) & (modulo - 1));
    T inside = from(value, source), outside = from(filling, source);
    // An inactive lane gives zero on Apple's GPUs, which shipped sums over partial groups rely on.
    bool is_active = ballot(true) >> source % Size & 1;
    return !is_active ? T(0) : position + distance < modulo ? inside : outside;
  }

  template <class Operation, lanes Lanes, class T>
  static T reduce(T value) {
    if constexpr (is_vector<T>) {
      return map<T>([](auto component) { return reduce<Operation, Lanes>(component); }, value);
    } else if constexpr (sizeof(T) == 8) {
      return reduce_by_shuffles<Operation, Lanes>(value);
    } else {
      using Wide = choose<__is_floating_point(T), float, choose<__is_signed(T), int, uint>>;
      constexpr uint code = Operation::template code<T>;
      uint word = as_type<uint>(Wide(value));
      Wide result = as_type<Wide>(Lanes == lanes::all ? __ingot_simd_reduce(word, code, Size)
                                                      : __ingot_simd_scan(word, code, Size));
      return Lanes == lanes::up_to ? Operation::combine(result, Wide(value)) : result;
    }
  }

  // Only quads take 64-bit values. An exclusive scan is a sum or a product, and starts from its identity.
  template <class Operation, lanes Lanes, class T>
  static T reduce_by_shuffles(T value) {
    T result = Lanes == lanes::below ? T(__is_same(Operation, product)) : value;
    uint active = ballot(true);
    for (uint other = 0; other < Size; ++other) {
      T operand = from(value, other);
      if (active >> other & 1 && (Lanes == lanes::all ? other != index() : other < index()))
        result = Operation::combine(result, operand);
    }
    return result;
  }
};

} // namespace metal::__detail

#define __INGOT_GROUP_REDUCTION(name, size, Valid, Operation, which)                                         \
  template <class T>                                                                                         \
  Valid<T> name(T data) {                                                                                    \
    return __detail::lane_group<size>::reduce<__detail::Operation, __detail::lanes::which, Valid<T>>(data);  \
  }

// `source` is the index to read from, in terms of the caller's `index` and the function's `argument`.
#define __INGOT_GROUP_SHUFFLE(name, size, Valid, source)                                                     \
  template <class T>                                                                                         \
  Valid<T> name(T data, ushort argument) {                                                                   \
    [[maybe_unused]] uint index = __detail::lane_group<size>::index();                                       \
    return __detail::lane_group<size>::from<Valid<T>>(data, source);                                         \
  }

#define __INGOT_GROUP_FILL(name, size, Valid, sign)                                                          \
  template <class T>                                                                                         \
  Valid<T> name(T data, T filling, ushort delta, ushort modulo = size) {                                     \
    return __detail::lane_group<size>::from_run<Valid<T>>(data, filling, sign delta, modulo);                \
  }

// Declares `group_vote`, `group_shuffle` and so on. `Valid<T>` is the result for data of type `T`, and
// `ValidInteger<T>` the same for bitwise operations.
#define __INGOT_GROUP_FUNCTIONS(group, size, Vote, Valid, ValidInteger)                                      \
  class group##_vote {                                                                                       \
  public:                                                                                                    \
    typedef Vote vote_t;                                                                                     \
    constexpr explicit group##_vote(vote_t votes = 0) : votes_(votes) {}                                     \
    constexpr explicit operator vote_t() const { return votes_; }                                            \
    constexpr bool all() const { return uint(~votes_) << (32 - size) == 0; }                                 \
    constexpr bool any() const { return uint(votes_) << (32 - size) != 0; }                                  \
                                                                                                             \
  private:                                                                                                   \
    vote_t votes_;                                                                                           \
  };                                                                                                         \
  inline group##_vote group##_ballot(bool predicate) {                                                       \
    return group##_vote(__detail::lane_group<size>::ballot(predicate));                                      \
  }                                                                                                          \
  inline group##_vote group##_active_threads_mask() {                                                        \
    return group##_ballot(true);                                                                             \
  }                                                                                                          \
  inline bool group##_any(bool predicate) {                                                                  \
    return group##_ballot(predicate).any();                                                                  \
  }                                                                                                          \
  inline bool group##_all(bool predicate) {                                                                  \
    return !group##_any(!predicate);                                                                         \
  }                                                                                                          \
  inline bool group##_is_first() {                                                                           \
    return __detail::lane_group<size>::index() == __detail::lane_group<size>::first_active();                \
  }                                                                                                          \
  template <class T>                                                                                         \
  Valid<T> group##_broadcast_first(T data) {                                                                 \
    return __detail::lane_group<size>::from<Valid<T>>(data, __detail::lane_group<size>::first_active());     \
  }                                                                                                          \
  __INGOT_GROUP_SHUFFLE(group##_broadcast, size, Valid, argument)                                            \
  __INGOT_GROUP_SHUFFLE(group##_shuffle, size, Valid, argument)                                              \
  __INGOT_GROUP_SHUFFLE(group##_shuffle_xor, size, Valid, index ^ argument)                                  \
  __INGOT_GROUP_SHUFFLE(group##_shuffle_down, size, Valid,                                                   \
                        index + argument < size ? index + argument : index)                                  \
  __INGOT_GROUP_SHUFFLE(group##_shuffle_up, size, Valid, index >= argument ? index - argument : index)       \
  __INGOT_GROUP_SHUFFLE(group##_shuffle_rotate_down, size, Valid, index + argument)                          \
  __INGOT_GROUP_SHUFFLE(group##_shuffle_rotate_up, size, Valid, index - argument)                            \
  __INGOT_GROUP_FILL(group##_shuffle_and_fill_down, size, Valid, +)                                          \
  __INGOT_GROUP_FILL(group##_shuffle_and_fill_up, size, Valid, -)                                            \
  __INGOT_GROUP_REDUCTION(group##_sum, size, Valid, sum, all)                                                \
  __INGOT_GROUP_REDUCTION(group##_product, size, Valid, product, all)                                        \
  __INGOT_GROUP_REDUCTION(group##_min, size, Valid, minimum, all)                                            \
  __INGOT_GROUP_REDUCTION(group##_max, size, Valid, maximum, all)                                            \
  __INGOT_GROUP_REDUCTION(group##_and, size, ValidInteger, bitwise_and, all)                                 \
  __INGOT_GROUP_REDUCTION(group##_or, size, ValidInteger, bitwise_or, all)                                   \
  __INGOT_GROUP_REDUCTION(group##_xor, size, ValidInteger, bitwise_xor, all)                                 \
  __INGOT_GROUP_REDUCTION(group##_prefix_exclusive_sum, size, Valid, sum, below)                             \
  __INGOT_GROUP_REDUCTION(group##_prefix_exclusive_product, size, Valid, product, below)                     \
  __INGOT_GROUP_REDUCTION(group##_prefix_inclusive_sum, size, Valid, sum, up_to)                             \
  __INGOT_GROUP_REDUCTION(group##_prefix_inclusive_product, size, Valid, product, up_to)
