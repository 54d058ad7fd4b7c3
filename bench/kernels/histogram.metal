// Counts bytes with threadgroup atomics, then merges the counts with device atomics.
#include "common.h"

kernel void histogram(device atomic_uint* counts [[buffer(0)]],
                      device const uchar* in [[buffer(1)]],
                      constant INDEX& n [[buffer(2)]],
                      uint position [[thread_position_in_grid]],
                      uint bin [[thread_position_in_threadgroup]],
                      uint threads [[threads_per_grid]]) {
  threadgroup atomic_uint partial[256];
  atomic_store_explicit(&partial[bin], 0, memory_order_relaxed);
  threadgroup_barrier(mem_flags::mem_threadgroup);
  for (INDEX i = position; i < n; i += INDEX(threads))
    atomic_fetch_add_explicit(&partial[in[i]], 1, memory_order_relaxed);
  threadgroup_barrier(mem_flags::mem_threadgroup);
  uint count = atomic_load_explicit(&partial[bin], memory_order_relaxed);
  atomic_fetch_add_explicit(&counts[bin], count, memory_order_relaxed);
}
