// The names under which headers shared with the host know vectors and matrices.
#pragma once

#include <metal_stdlib>

namespace simd {
using namespace metal;
} // namespace simd

#define __INGOT_HOST_VECTOR(name)                                                                            \
  typedef name vector_##name;                                                                                \
  typedef name simd_##name;                                                                                  \
  typedef packed_##name simd_packed_##name;
#define __INGOT_HOST_VECTORS(T) __INGOT_HOST_VECTOR(T##2) __INGOT_HOST_VECTOR(T##3) __INGOT_HOST_VECTOR(T##4)

__INGOT_HOST_VECTORS(bool)
__INGOT_HOST_VECTORS(char)
__INGOT_HOST_VECTORS(uchar)
__INGOT_HOST_VECTORS(short)
__INGOT_HOST_VECTORS(ushort)
__INGOT_HOST_VECTORS(int)
__INGOT_HOST_VECTORS(uint)
__INGOT_HOST_VECTORS(long)
__INGOT_HOST_VECTORS(ulong)
__INGOT_HOST_VECTORS(half)
__INGOT_HOST_VECTORS(float)

#define __INGOT_HOST_MATRIX(name)                                                                            \
  typedef metal::name matrix_##name;                                                                         \
  typedef metal::name simd_##name;
#define __INGOT_HOST_MATRICES(columns)                                                                       \
  __INGOT_HOST_MATRIX(columns##x2) __INGOT_HOST_MATRIX(columns##x3) __INGOT_HOST_MATRIX(columns##x4)

__INGOT_HOST_MATRICES(half2)
__INGOT_HOST_MATRICES(half3)
__INGOT_HOST_MATRICES(half4)
__INGOT_HOST_MATRICES(float2)
__INGOT_HOST_MATRICES(float3)
__INGOT_HOST_MATRICES(float4)
