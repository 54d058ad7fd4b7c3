# ingot_add_metal_library(<target> SOURCES <file>... [NAME <name> | EMBED <symbol>]
#                         [INCLUDE_DIRECTORIES <folder>...] [DEFINITIONS <name[=value]>...] [OPTIONS <flag>...])
#
# Builds a library file from .metal sources, and puts it beside <target> as <name>.metallib (by default,
# default.metallib). With EMBED it goes into <target> instead, and "<symbol>.h" declares it:
#
#     extern const char <symbol>[];
#     extern const size_t <symbol>Size;
function(ingot_add_metal_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;EMBED" "SOURCES;INCLUDE_DIRECTORIES;DEFINITIONS;OPTIONS")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS OR (arg_NAME AND arg_EMBED))
    message(FATAL_ERROR "ingot_add_metal_library takes a target, SOURCES, and at most one of NAME and EMBED")
  endif()
  set(name ${arg_NAME} ${arg_EMBED} default)
  list(GET name 0 name)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.metal/${name})
  set(library ${folder}/${name}.metallib)
  file(MAKE_DIRECTORY ${folder})

  # CMake would look for the relative paths of a dependency file in the build folder.
  list(TRANSFORM arg_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[^/$]")
  list(TRANSFORM arg_INCLUDE_DIRECTORIES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[^/$]")
  list(TRANSFORM arg_INCLUDE_DIRECTORIES PREPEND -I)
  list(TRANSFORM arg_DEFINITIONS PREPEND -D)
  add_custom_command(
    OUTPUT ${library}
    COMMAND ingot::command metal ${arg_INCLUDE_DIRECTORIES} ${arg_DEFINITIONS} ${arg_OPTIONS} ${arg_SOURCES}
      -o ${library} -MD -MF ${library}.d
    DEPENDS ${arg_SOURCES}
    DEPFILE ${library}.d
    COMMENT "Building ${name}.metallib"
    VERBATIM)
  target_sources(${target} PRIVATE ${library})

  if(NOT arg_EMBED)
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${library})
    add_custom_command(TARGET ${target} POST_BUILD
      COMMAND ${CMAKE_COMMAND} -E copy ${library} $<TARGET_FILE_DIR:${target}>
      VERBATIM)
    return()
  endif()

  file(CONFIGURE OUTPUT ${folder}/${name}.h @ONLY CONTENT [[
#pragma once
#include <stddef.h>
#ifdef __cplusplus
extern "C" {
#endif
extern const char @name@[];
extern const size_t @name@Size;
#ifdef __cplusplus
}
#endif
]])
  file(CONFIGURE OUTPUT ${folder}/embed.cmake @ONLY CONTENT [[
file(READ "${library}" hex HEX)
file(SIZE "${library}" size)
string(REGEX REPLACE "(..)" "\\\\x\\1" text "${hex}")
file(WRITE "${source}" "#include \"@name@.h\"\nconst char @name@[] = \"${text}\";\nconst size_t @name@Size = ${size};\n")
]])
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(source ${folder}/${name}.c)
  if(NOT "C" IN_LIST languages)
    set(source ${folder}/${name}.cpp)
  endif()
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -Dlibrary=${library} -Dsource=${source} -P ${folder}/embed.cmake
    DEPENDS ${library}
    VERBATIM)
  target_sources(${target} PRIVATE ${source})
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
