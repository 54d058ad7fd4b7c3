ingot_test(vectorizer_test SOURCES generated_code_test.cpp index_patterns_test.cpp large_launches_test.cpp
  long_kernels_test.cpp rare_blocks_test.cpp row_by_row_test.cpp steady_loops_test.cpp turns_test.cpp
  USES ingot_test_support ingot_static fmt::fmt)
target_compile_definitions(vectorizer_test PRIVATE INGOT_BENCHMARK_KERNELS="${PROJECT_SOURCE_DIR}/bench/kernels")

# The same results from the lesser instruction sets. The one without gathers shares its code path with NEON.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  foreach(processor x86-64-v3 x86-64-v2)
    add_test(NAME index_patterns_${processor} COMMAND vectorizer_test --gtest_filter=IndexPatterns.*/cpu:RowByRow.*/cpu:SteadyLoops.*/cpu)
    add_test(NAME random_kernels_${processor} COMMAND random_kernels_test --gtest_filter=*ScalarCode/cpu)
    add_test(NAME exact_math_${processor} COMMAND stdlib_test --gtest_filter=Math.Exact*/cpu)
    set_tests_properties(index_patterns_${processor} random_kernels_${processor} exact_math_${processor}
      PROPERTIES ENVIRONMENT INGOT_CPU=${processor})
  endforeach()
endif()
