# A test links this, and ingot::ingot or ingot_static.
add_library(ingot_test_support OBJECT device_test.cpp environment.cpp)
target_compile_options(ingot_test_support PRIVATE -O0)
target_include_directories(ingot_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(ingot_test_support PUBLIC GTest::gmock)
