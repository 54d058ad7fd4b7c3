add_subdirectory(passes)
