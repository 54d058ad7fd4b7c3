find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

ingot_component(ingot_runtime
  SOURCES
    allocator.cpp binder.cpp buffer.cpp device.cpp disk_cache.cpp environment.cpp event.cpp files.cpp
    geometry.cpp host_${INGOT_HOST}.cpp interop.cpp kernel.cpp kernel_log.cpp library.cpp library_file.cpp
    linked_program.cpp pixel_format.cpp scalar.cpp stream.cpp texture.cpp timeline.cpp trace.cpp
  USES ingot_core Threads::Threads)
target_link_libraries(ingot_runtime PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(ingot_runtime PRIVATE ${PROJECT_SOURCE_DIR}/stdlib)
target_include_directories(ingot_runtime SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(ingot_runtime PRIVATE INGOT_VERSION="${PROJECT_VERSION}")
