#include <metal_stdlib>
using namespace metal;

// One thread for each operand and element. `strides` has a row for each operand.
template <typename Index>
kernel void offset_table(device Index* table, constant long* sizes, constant long* strides, constant uint& rank,
                         constant uint& operands, uint2 position [[thread_position_in_grid]]) {
  uint rest = position.x;
  Index offset = 0;
  for (uint axis = rank; axis-- > 0; rest /= uint(sizes[axis]))
    offset += Index(rest % uint(sizes[axis])) * Index(strides[position.y * rank + axis]);
  table[ulong(position.x) * operands + position.y] = offset;
}

template [[host_name("offset_table_int")]] kernel decltype(offset_table<int>) offset_table<int>;
template [[host_name("offset_table_long")]] kernel decltype(offset_table<long>) offset_table<long>;
