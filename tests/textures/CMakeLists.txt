ingot_test(textures_test SOURCES formats_test.cpp sampling_test.cpp binding_test.cpp
  USES ingot_test_support ingot::ingot)
