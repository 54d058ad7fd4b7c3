ingot_test(cuda_test
  SOURCES access_test.cpp coherence_test.cpp generated_code_test.cpp lanes_test.cpp mirror_test.cpp
          native_stream_test.cpp order_test.cpp replay_test.cpp
  USES ingot_test_support ingot::ingot ingot_cuda_device)
