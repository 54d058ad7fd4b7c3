find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(ingot-bench
  blas_peer.cpp cuda_peer.cpp ingot_peer.cpp main.cpp measure.cpp opencl_peer.cpp peer.cpp problems.cpp report.cpp
  algorithm_problems.cpp application_problems.cpp pipeline_problems.cpp untuned_problems.cpp)
target_link_libraries(ingot-bench PRIVATE
  ingot::ingot CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
set_target_properties(ingot-bench PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
# Nothing in these is timed, and they build several times sooner.
set_source_files_properties(main.cpp peer.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(ingot-bench-metal-cpp metal_cpp.cpp)
target_link_libraries(ingot-bench-metal-cpp PRIVATE ingot::ingot ingot::metal-cpp)
set_target_properties(ingot-bench-metal-cpp PROPERTIES BUILD_RPATH_USE_ORIGIN ON)

add_executable(ingot-bench-matmul matmul.cpp peer.cpp)
target_link_libraries(ingot-bench-matmul PRIVATE ingot::ingot fmt::fmt ${CMAKE_DL_LIBS})
set_target_properties(ingot-bench-matmul PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
