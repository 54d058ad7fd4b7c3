add_executable(ingot_emit EXCLUDE_FROM_ALL tool/emit_tool.cpp)
target_link_libraries(ingot_emit PRIVATE ingot_frontend)

ingot_test(frontend_test
  SOURCES compile.cpp diagnostics_test.cpp emitted_form_test.cpp files_test.cpp function_constants_test.cpp
    limits_test.cpp reflection_test.cpp restrictions_test.cpp rewrites_test.cpp
  USES ingot_frontend)
