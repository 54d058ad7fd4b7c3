ingot_test(matmul_test
  SOURCES instruction_sets_test.cpp matmul_test.cpp problem.cpp
  USES ingot::ingot ingot_cpu_matmul ingot_test_support)
# The reference sums are most of this test's time.
set_source_files_properties(problem.cpp PROPERTIES COMPILE_OPTIONS -O2)
