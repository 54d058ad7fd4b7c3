// The Metal names that the benchmarks use, in CUDA C++.
#define KERNEL extern "C" __global__
#define SIMD_KERNEL KERNEL
#define RESTRICT __restrict__
#define threadgroup __shared__

#define AXIS_0 x
#define AXIS_1 y
#define thread_position_in_grid(axis) (blockIdx.AXIS_##axis * blockDim.AXIS_##axis + threadIdx.AXIS_##axis)
#define thread_position_in_threadgroup(axis) threadIdx.AXIS_##axis
#define threadgroup_position_in_grid(axis) blockIdx.AXIS_##axis
#define threads_per_threadgroup(axis) blockDim.AXIS_##axis
#define threads_per_grid(axis) (gridDim.AXIS_##axis * blockDim.AXIS_##axis)
#define thread_index_in_simdgroup(axis) (threadIdx.x % 32)
#define simdgroup_index_in_threadgroup(axis) (threadIdx.x / 32)

using uchar = unsigned char;
using uint = unsigned;
#define float4(...) make_float4(__VA_ARGS__)
#ifndef FLT_MAX
#define FLT_MAX 3.402823466e38f
#endif
#define rsqrt rsqrtf
#define popcount __popc
#define clamp(x, low, high) min(max(x, low), high)

#define threadgroup_barrier(flags) __syncthreads()

__device__ inline float simd_sum(float x) {
  for (int distance = 16; distance > 0; distance /= 2)
    x += __shfl_xor_sync(~0u, x, distance);
  return x;
}

__device__ inline uint simd_sum(uint x) {
  return __reduce_add_sync(~0u, x);
}

__device__ inline float simd_max(float x) {
  for (int distance = 16; distance > 0; distance /= 2)
    x = fmaxf(x, __shfl_xor_sync(~0u, x, distance));
  return x;
}

__device__ inline uint simd_prefix_inclusive_sum(uint x) {
  for (int distance = 1; distance < 32; distance *= 2) {
    uint below = __shfl_up_sync(~0u, x, distance);
    if (threadIdx.x % 32 >= distance)
      x += below;
  }
  return x;
}

#define atomic_uint uint
#define atomic_load_explicit(object, order) (*(object))
#define atomic_store_explicit(object, value, order) (*(object) = (value))
#define atomic_fetch_add_explicit(object, value, order) atomicAdd(object, value)

// Last, because __device__ expands to an attribute of this name.
#define device
