add_subdirectory(portable)
add_subdirectory(cpu)

ingot_component(ingot_devices SOURCES registry.cpp USES ingot_cpu_device)
