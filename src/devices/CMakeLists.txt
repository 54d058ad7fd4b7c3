add_subdirectory(portable)
add_subdirectory(cpu)
add_subdirectory(cuda)

ingot_component(ingot_devices SOURCES preprocess.cpp registry.cpp USES ingot_cpu_device ingot_cuda_device)
