ingot_component(ingot_portable
  SOURCES build_identity.cpp launch.cpp pipeline.cpp program.cpp unit.cpp
  USES ingot_runtime ingot_frontend ingot_passes)
target_link_options(ingot_portable INTERFACE LINKER:--build-id=sha1)
