find_package(GTest REQUIRED)

# ingot_test(<name> SOURCES <file>... USES <target>...)
# Test code is not worth optimising: it builds several times sooner without.
function(ingot_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  target_compile_options(${name} PRIVATE -O0)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${arg_USES} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_subdirectory(support)
add_subdirectory(compiler/passes)
add_subdirectory(frontend)
add_subdirectory(matmul)
add_subdirectory(textures)
