# Ingot on Apple's compiler and runtime, without LLVM: the library and its tests.
find_path(METAL_CPP_DIR Metal/MTLResidencySet.hpp REQUIRED DOC "Apple's metal-cpp, for macOS 15 or later")
add_library(ingot_apple INTERFACE)
target_include_directories(ingot_apple SYSTEM INTERFACE ${METAL_CPP_DIR})
target_link_libraries(ingot_apple INTERFACE "-framework Metal" "-framework Foundation")

set(INGOT_HOST macos)
set(INGOT_DEVICE_COMPONENTS ingot_apple_devices)
set(INGOT_METAL_CPP ingot_apple)
set(INGOT_LINK_OPTIONS LINKER:-dead_strip)

set(INGOT_BUILD_BENCHMARKS OFF)
set(INGOT_BUILD_EXAMPLES OFF)
set(INGOT_BUILD_PYTHON OFF)
