ingot_test(denoise_tests SOURCES convolution_test.cpp denoiser_test.cpp USES ingot_test_support ingot::ingot)
