add_subdirectory(passes)
add_subdirectory(cpu)
