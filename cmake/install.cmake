include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS ingot EXPORT ingot INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ bindings/c/include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ingot)
install(EXPORT ingot NAMESPACE ingot:: FILE ingot-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(ingot-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/ingot-config.cmake cmake/metal_library.cmake ${PROJECT_BINARY_DIR}/ingot-config-version.cmake
  DESTINATION ${package_dir})

# Every path is relative to the installed file, so the installation can be moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

function(ingot_install_pkgconfig name)
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
ingot_install_pkgconfig(ingot)

if(TARGET ingot_command)
  set_target_properties(ingot_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
  install(TARGETS ingot_command EXPORT ingot)
  install(TARGETS ingot_exr DESTINATION ${CMAKE_INSTALL_LIBDIR})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/libexec/ingot DESTINATION ${CMAKE_INSTALL_BINDIR}/../libexec
    USE_SOURCE_PERMISSIONS)
endif()

# These headers have Apple's names, so they get a folder that only those who ask for them search.
if(TARGET ingot-metal-cpp AND NOT SKBUILD)
  install(TARGETS ingot-metal-cpp EXPORT ingot INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ingot-metal-cpp)
  install(DIRECTORY bindings/metal-cpp/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ingot-metal-cpp)
  ingot_install_pkgconfig(ingot-metal-cpp)
endif()
