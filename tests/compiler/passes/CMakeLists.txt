ingot_test(passes_test
  SOURCES ir.cpp access_test.cpp optimization_test.cpp portable_test.cpp
  USES ingot_passes)
