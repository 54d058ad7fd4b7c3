// The first place of each row's greatest value: a threadgroup of 128 for each row.
#include "common.h"

kernel void argmax(device uint* out [[buffer(0)]],
                   device const float* in [[buffer(1)]],
                   constant INDEX& n [[buffer(2)]],
                   uint row [[threadgroup_position_in_grid]],
                   uint localPosition [[thread_position_in_threadgroup]]) {
  threadgroup float values[128];
  threadgroup uint places[128];
  INDEX t = localPosition, start = row * n, place = 0;
  float best = -FLT_MAX;
  for (INDEX i = t; i < n; i += 128) {
    if (in[start + i] > best) {
      best = in[start + i];
      place = i;
    }
  }
  values[t] = best;
  places[t] = place;
  for (INDEX reach = 64; reach > 0; reach /= 2) {
    threadgroup_barrier(mem_flags::mem_threadgroup);
    if (t < reach &&
        (values[t + reach] > values[t] || (values[t + reach] == values[t] && places[t + reach] < places[t]))) {
      values[t] = values[t + reach];
      places[t] = places[t + reach];
    }
  }
  if (t == 0)
    out[row] = places[0];
}
