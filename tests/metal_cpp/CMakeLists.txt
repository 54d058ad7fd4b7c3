ingot_test(metal_cpp_test SOURCES commands_test.cpp foundation_test.cpp library_test.cpp resources_test.cpp
  USES ingot_test_support ingot::ingot ingot::metal-cpp)
# As the oldest programs that may include the headers.
set_target_properties(metal_cpp_test PROPERTIES CXX_STANDARD 17)
