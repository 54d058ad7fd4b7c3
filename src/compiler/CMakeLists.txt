add_subdirectory(frontend)
add_subdirectory(passes)
add_subdirectory(cpu)
add_subdirectory(cuda)
