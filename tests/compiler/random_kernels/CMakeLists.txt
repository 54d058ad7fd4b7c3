set(INGOT_RANDOM_KERNELS_SEED 1 CACHE STRING "The seed of the first random kernel")
set(INGOT_RANDOM_KERNELS_COUNT 33 CACHE STRING "How many random kernels to test")

add_executable(generate_random_kernels generate.cpp)
target_compile_options(generate_random_kernels PRIVATE -O0)

set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels.cpp)
add_custom_command(OUTPUT ${kernels} DEPENDS generate_random_kernels
  COMMAND generate_random_kernels ${INGOT_RANDOM_KERNELS_SEED} ${INGOT_RANDOM_KERNELS_COUNT} ${kernels})
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -w)

ingot_test(random_kernels_test SOURCES ${kernels} random_kernels_test.cpp reference.cpp USES ingot_test_support ingot::ingot)
