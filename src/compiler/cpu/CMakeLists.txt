ingot_component(ingot_cpu_compiler
  SOURCES
    access_groups.cpp barriers.cpp compile.cpp divergence.cpp entry.cpp group_layout.cpp index_masks.cpp
    lane_builder.cpp loader.cpp lower_arithmetic.cpp lower_conditions.cpp machine.cpp nearby.cpp optimize.cpp permutation.cpp
    places.cpp progression.cpp rare_blocks.cpp read_ahead.cpp regions.cpp row_by_row.cpp scattered.cpp
    schedule.cpp scratch.cpp serial.cpp shape.cpp shape_rules.cpp simdgroup.cpp steady_loops.cpp sums.cpp
    transfer_plan.cpp wide_atomics.cpp
    wide_division.cpp wide_hook.cpp wide_loads.cpp wide_matrix.cpp wide_simd.cpp wide_stores.cpp wide_values.cpp widen.cpp
  USES ingot_core ingot_passes ingot_llvm)
