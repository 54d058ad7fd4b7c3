ingot_component(ingot_c SOURCES context.cpp errors.cpp metal_compute.cpp USES ingot_matmul)
target_include_directories(ingot_c PUBLIC include)
