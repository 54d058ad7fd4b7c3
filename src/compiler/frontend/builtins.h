// The attributes that tell a thread where it is.
#pragma once

#include <algorithm>
#include <string_view>

namespace ingot::frontend {

struct Builtin {
  enum class Formula {
    /// The primitive of each axis. The parameter is a scalar or a vector.
    PerAxis,
    /// The thread's index in its threadgroup, divided by `width`.
    GroupIndex,
    /// The remainder of that division.
    LaneIndex,
    /// The product of the primitive over all axes, divided by `width` and rounded up.
    GroupCount,
    Width,
  };

  std::string_view attribute;
  Formula formula;
  std::string_view primitive;
  unsigned width = 1;
};

inline const Builtin* findBuiltin(std::string_view attribute) {
  using enum Builtin::Formula;
  static constexpr Builtin builtins[] = {
      {"thread_position_in_grid", PerAxis, "__ingot_grid_position"},
      {"thread_position_in_threadgroup", PerAxis, "__ingot_thread_position"},
      {"threadgroup_position_in_grid", PerAxis, "__ingot_threadgroup_position"},
      {"threads_per_threadgroup", PerAxis, "__ingot_threadgroup_size"},
      {"dispatch_threads_per_threadgroup", PerAxis, "__ingot_dispatch_threadgroup_size"},
      {"threads_per_grid", PerAxis, "__ingot_grid_threads"},
      {"threadgroups_per_grid", PerAxis, "__ingot_grid_threadgroups"},
      {"thread_index_in_threadgroup", GroupIndex, "", 1},
      {"simdgroup_index_in_threadgroup", GroupIndex, "", 32},
      {"quadgroup_index_in_threadgroup", GroupIndex, "", 4},
      {"thread_index_in_simdgroup", LaneIndex, "", 32},
      {"thread_index_in_quadgroup", LaneIndex, "", 4},
      {"simdgroups_per_threadgroup", GroupCount, "__ingot_threadgroup_size", 32},
      {"quadgroups_per_threadgroup", GroupCount, "__ingot_threadgroup_size", 4},
      {"dispatch_simdgroups_per_threadgroup", GroupCount, "__ingot_dispatch_threadgroup_size", 32},
      {"dispatch_quadgroups_per_threadgroup", GroupCount, "__ingot_dispatch_threadgroup_size", 4},
      {"threads_per_simdgroup", Width, "", 32},
      {"thread_execution_width", Width, "", 32},
  };
  const auto* found = std::ranges::find(builtins, attribute, &Builtin::attribute);
  return found == std::end(builtins) ? nullptr : found;
}

} // namespace ingot::frontend
