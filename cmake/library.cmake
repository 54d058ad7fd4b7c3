# The components that define the public API.
set(INGOT_PUBLIC_COMPONENTS ingot_denoise ingot_tensor ingot_c ingot_matmul ${INGOT_DEVICE_COMPONENTS} ingot_runtime)

# Everything, for linking statically within this build.
add_library(ingot_static INTERFACE)
target_link_libraries(ingot_static INTERFACE ${INGOT_PUBLIC_COMPONENTS})

add_library(ingot SHARED)
add_library(ingot::ingot ALIAS ingot)
foreach(component IN LISTS INGOT_PUBLIC_COMPONENTS)
  target_sources(ingot PRIVATE $<TARGET_OBJECTS:${component}>)
endforeach()
target_link_libraries(ingot PRIVATE ingot_static)
target_include_directories(ingot INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/bindings/c/include>)
target_compile_features(ingot INTERFACE cxx_std_17)
target_link_options(ingot PRIVATE ${INGOT_LINK_OPTIONS})
set_target_properties(ingot PROPERTIES
  LINK_DEPENDS "${INGOT_EXPORTS}"
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
