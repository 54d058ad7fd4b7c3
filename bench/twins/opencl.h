// The Metal names that the benchmarks use, in OpenCL C.
#define KERNEL __kernel
#define SIMD_KERNEL __kernel __attribute__((intel_reqd_sub_group_size(32)))
#define RESTRICT restrict
#define device __global
#define threadgroup __local

#define thread_position_in_grid(axis) get_global_id(axis)
#define thread_position_in_threadgroup(axis) get_local_id(axis)
#define threadgroup_position_in_grid(axis) get_group_id(axis)
#define threads_per_threadgroup(axis) get_local_size(axis)
#define threads_per_grid(axis) get_global_size(axis)
#define thread_index_in_simdgroup(axis) get_sub_group_local_id()
#define simdgroup_index_in_threadgroup(axis) get_sub_group_id()

#define make_uint2(...) ((uint2)(__VA_ARGS__))
#define float4(...) ((float4)(__VA_ARGS__))
#define float(x) ((float)(x))
#define int(x) ((int)(x))
#define uint(x) ((uint)(x))

#define threadgroup_barrier(flags) barrier(CLK_LOCAL_MEM_FENCE)
#define simd_sum sub_group_reduce_add
#define simd_max sub_group_reduce_max
#define simd_prefix_inclusive_sum sub_group_scan_inclusive_add

#define atomic_uint uint
#define atomic_load_explicit(object, order) (*(object))
#define atomic_store_explicit(object, value, order) (*(object) = (value))
#define atomic_fetch_add_explicit(object, value, order) atomic_add(object, value)
