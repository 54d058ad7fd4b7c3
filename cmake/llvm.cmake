# Clang and LLVM are linked statically, so that their symbols can be hidden from the rest of the process.
# llvm-config names the archives; LLVM's CMake package would insist on every tool being installed.
find_program(LLVM_CONFIG NAMES llvm-config-22 REQUIRED)

function(llvm_config result)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(output UNIX_COMMAND "${output}")
  set(${result} ${output} PARENT_SCOPE)
endfunction()

llvm_config(LLVM_INCLUDE_DIR --includedir)
llvm_config(LLVM_LIBRARY_DIR --libdir)
llvm_config(LLVM_ARCHIVES --link-static --libfiles
  x86codegen aarch64codegen nvptx passes irreader bitwriter linker executionengine runtimedyld
  coverage frontenddriver frontendhlsl frontendopenmp lto option plugins windowsdriver)
list(FILTER LLVM_ARCHIVES EXCLUDE REGEX "Polly")

add_library(ingot_llvm INTERFACE)
target_include_directories(ingot_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIR})
target_link_libraries(ingot_llvm INTERFACE ${LLVM_ARCHIVES} z zstd ${CMAKE_DL_LIBS})
target_link_options(ingot_llvm INTERFACE LINKER:--gc-sections)

set(CLANG_ARCHIVES CodeGen Frontend Driver Options Parse Serialization Sema APINotes Edit
  AnalysisLifetimeSafety Analysis ASTMatchers AST Support Lex Basic)
list(TRANSFORM CLANG_ARCHIVES REPLACE "(.+)" "${LLVM_LIBRARY_DIR}/libclang\\1.a")
add_library(ingot_clang INTERFACE)
target_link_libraries(ingot_clang INTERFACE ${CLANG_ARCHIVES} ingot_llvm)
