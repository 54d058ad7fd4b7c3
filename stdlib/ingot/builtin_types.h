// What exists in every source file, without any include.
#pragma once

#include "ingot/primitives.h"
#include "ingot/vector.h"

#define METAL_FUNC inline __attribute__((__always_inline__))

namespace metal {
using __ingot::vec;
template <class T, int N>
using packed_vec = __ingot::vec<T, N, true>;
} // namespace metal

#define __INGOT_VECTORS(Prefix, T, Packed)                                                                   \
  typedef __ingot::vec<T, 2, Packed> Prefix##T##2;                                                           \
  typedef __ingot::vec<T, 3, Packed> Prefix##T##3;                                                           \
  typedef __ingot::vec<T, 4, Packed> Prefix##T##4;
#define __INGOT_ALL_VECTORS(Prefix, Packed)                                                                  \
  __INGOT_VECTORS(Prefix, bool, Packed)                                                                      \
  __INGOT_VECTORS(Prefix, char, Packed)                                                                      \
  __INGOT_VECTORS(Prefix, uchar, Packed)                                                                     \
  __INGOT_VECTORS(Prefix, short, Packed)                                                                     \
  __INGOT_VECTORS(Prefix, ushort, Packed)                                                                    \
  __INGOT_VECTORS(Prefix, int, Packed)                                                                       \
  __INGOT_VECTORS(Prefix, uint, Packed)                                                                      \
  __INGOT_VECTORS(Prefix, long, Packed)                                                                      \
  __INGOT_VECTORS(Prefix, ulong, Packed)                                                                     \
  __INGOT_VECTORS(Prefix, half, Packed)                                                                      \
  __INGOT_VECTORS(Prefix, bfloat, Packed)                                                                    \
  __INGOT_VECTORS(Prefix, float, Packed)

// The names are the same with and without `metal::`.
#define __INGOT_TYPE_NAMES                                                                                   \
  typedef unsigned char uchar;                                                                               \
  typedef unsigned short ushort;                                                                             \
  typedef unsigned int uint;                                                                                 \
  typedef unsigned long ulong;                                                                               \
  typedef __bf16 bfloat;                                                                                     \
  typedef signed char int8_t;                                                                                \
  typedef short int16_t;                                                                                     \
  typedef int int32_t;                                                                                       \
  typedef long int64_t;                                                                                      \
  typedef uchar uint8_t;                                                                                     \
  typedef ushort uint16_t;                                                                                   \
  typedef uint uint32_t;                                                                                     \
  typedef ulong uint64_t;                                                                                    \
  typedef ulong size_t;                                                                                      \
  typedef long ptrdiff_t;                                                                                    \
  typedef long intptr_t;                                                                                     \
  typedef ulong uintptr_t;                                                                                   \
  typedef decltype(nullptr) nullptr_t;                                                                       \
  __INGOT_ALL_VECTORS(, false)                                                                               \
  __INGOT_ALL_VECTORS(packed_, true)

__INGOT_TYPE_NAMES
namespace metal {
__INGOT_TYPE_NAMES
} // namespace metal

template <class To, class From>
constexpr To as_type(From value) {
  static_assert(sizeof(To) == sizeof(From), "as_type needs two types of the same size");
  return __builtin_bit_cast(To, value);
}
