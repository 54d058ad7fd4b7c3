ingot_test(tensor_tests SOURCES graph_test.cpp tensor_test.cpp USES ingot_test_support ingot::ingot)
