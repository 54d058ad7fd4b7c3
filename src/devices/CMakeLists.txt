add_subdirectory(portable)
add_subdirectory(cpu)

ingot_component(ingot_devices SOURCES preprocess.cpp registry.cpp USES ingot_cpu_device)
