#include <metal_stdlib>
using namespace metal;

kernel void add(device float* out, device const float* a, device const float* b, uint i [[thread_position_in_grid]]) {
  out[i] = a[i] + b[i];
}

kernel void scale(device float* values, constant float& factor, uint i [[thread_position_in_grid]]) {
  values[i] *= factor;
}

struct Line {
  float slope;
  long intercept;
};

kernel void evaluate(device float* values, constant Line& line, uint i [[thread_position_in_grid]]) {
  values[i] = line.slope * i + line.intercept;
}

kernel void reverse(device int* values, threadgroup int* copy [[threadgroup(0)]],
                    uint i [[thread_position_in_threadgroup]], uint count [[threads_per_threadgroup]]) {
  copy[i] = values[i];
  threadgroup_barrier(mem_flags::mem_threadgroup);
  values[i] = copy[count - 1 - i];
}

kernel void store(device int* values, constant int& index, constant int& value) {
  values[index] = value;
}
