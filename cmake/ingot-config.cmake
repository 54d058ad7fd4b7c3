include(${CMAKE_CURRENT_LIST_DIR}/ingot-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/metal_library.cmake)
