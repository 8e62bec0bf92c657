# What `cmake --install` adds so that find_package(stowage) works.
include(CMakePackageConfigHelpers)

set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/stowage)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/stowage-config.cmake.in stowage-config.cmake
  INSTALL_DESTINATION ${destination})
write_basic_package_version_file(stowage-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/stowage-config.cmake ${PROJECT_BINARY_DIR}/stowage-config-version.cmake
  DESTINATION ${destination})
install(EXPORT stowage-targets NAMESPACE stowage:: DESTINATION ${destination})
install(FILES LICENSE TYPE DOC)
