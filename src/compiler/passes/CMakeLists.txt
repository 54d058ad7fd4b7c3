ingot_component(ingot_passes
  SOURCES access.cpp guard.cpp pipeline.cpp primitives.cpp
  USES ingot_core ingot_llvm)
