add_executable(c_program program.c)
target_link_libraries(c_program PRIVATE ingot::ingot)
target_compile_options(c_program PRIVATE -pedantic-errors -Werror)
set_target_properties(c_program PROPERTIES C_STANDARD 99 RUNTIME_OUTPUT_DIRECTORY program)
ingot_add_metal_library(c_program SOURCES kernels.metal)

ingot_test(c_test SOURCES api_test.cpp coherence_test.cpp program_test.cpp USES ingot::ingot ingot_test_support)
ingot_add_metal_library(c_test EMBED testKernels SOURCES kernels.metal)
add_dependencies(c_test c_program)
set_property(SOURCE program_test.cpp PROPERTY COMPILE_DEFINITIONS
  C_PROGRAM="$<TARGET_FILE:c_program>" INGOT_LIBRARY_FOLDER="$<TARGET_FILE_DIR:ingot>")
add_test(NAME c_test_without_page_tracking COMMAND c_test --gtest_filter=Coherence.*)
set_tests_properties(c_test_without_page_tracking PROPERTIES ENVIRONMENT INGOT_TRACK_PAGES=0)

find_program(CLANG NAMES clang-22 clang)
if(CLANG)
  add_test(NAME c_module_map
    COMMAND ${CLANG} -fsyntax-only -Wall -Werror -fmodules -fmodules-cache-path=${CMAKE_CURRENT_BINARY_DIR}/modules
      -I${PROJECT_SOURCE_DIR}/bindings/c/include ${CMAKE_CURRENT_SOURCE_DIR}/module_user.c)
endif()

find_package(Python COMPONENTS Interpreter)
if(TARGET gpt2 AND Python_FOUND)
  add_test(NAME gpt2_example COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/examples/gpt2/compare.py $<TARGET_FILE:gpt2>)
  set_tests_properties(gpt2_example PROPERTIES
    ENVIRONMENT INGOT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache SKIP_REGULAR_EXPRESSION ModuleNotFoundError)
endif()
