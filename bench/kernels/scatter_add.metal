// Adds the values above a threshold to 65,536 counters in device memory, at random keys.
#include "common.h"

kernel void scatter_add(device atomic_uint* sums [[buffer(0)]],
                        device const INDEX* keys [[buffer(1)]],
                        device const uint* values [[buffer(2)]],
                        constant INDEX& n [[buffer(3)]],
                        uint position [[thread_position_in_grid]]) {
  INDEX i = position;
  if (i < n && values[i] >= 75)
    atomic_fetch_add_explicit(&sums[keys[i]], values[i], memory_order_relaxed);
}
