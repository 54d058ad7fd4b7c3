add_executable(gpt2 files.c gpt2.c tokenizer.c)
target_link_libraries(gpt2 PRIVATE ingot::ingot m)
set_target_properties(gpt2 PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
ingot_add_metal_library(gpt2 SOURCES gpt2.metal)
