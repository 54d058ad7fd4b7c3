find_package(nlohmann_json REQUIRED)

ingot_test(cli_test
  SOURCES command_test.cpp npy_test.cpp process_test.cpp
  USES ingot_test_support ingot_cli nlohmann_json::nlohmann_json)
target_compile_definitions(cli_test PRIVATE
  INGOT_COMMAND="$<TARGET_FILE:ingot_command>" EXAMPLES_DIR="${PROJECT_SOURCE_DIR}/examples")
add_dependencies(cli_test ingot_command)
