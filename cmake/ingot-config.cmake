include(${CMAKE_CURRENT_LIST_DIR}/ingot-targets.cmake)
