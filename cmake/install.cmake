include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Every path is relative to the installed file, so the installation can be moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(ingot_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})

install(TARGETS ingot ingot_command EXPORT ingot INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS ingot_exr DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY include/ bindings/c/include/ TYPE INCLUDE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/libexec/ingot DESTINATION ${CMAKE_INSTALL_BINDIR}/../libexec
  USE_SOURCE_PERMISSIONS)
install(FILES LICENSE TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ingot)
install(EXPORT ingot NAMESPACE ingot:: FILE ingot-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(ingot-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/ingot-config.cmake cmake/metal_library.cmake ${PROJECT_BINARY_DIR}/ingot-config-version.cmake
  DESTINATION ${package_dir})

file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/ingot.pc.in ingot.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ingot.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
