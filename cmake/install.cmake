# What `cmake --install` installs. The component "program" is bin/stowage alone.
include(CMakePackageConfigHelpers)

get_property(libraries GLOBAL PROPERTY STOWAGE_INSTALLED_LIBRARIES)
install(TARGETS ${libraries} EXPORT stowage-targets)
# Builds all that is installed, and no test.
add_custom_target(stowage_installable)
add_dependencies(stowage_installable ${libraries})
if(STOWAGE_WITH_C)
  add_dependencies(stowage_installable stowage_c stowage_c_static)
endif()
install(DIRECTORY include/stowage TYPE INCLUDE)
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# A pkg-config file for each library, whose paths hold wherever the tree is moved to.
file(RELATIVE_PATH path_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(packages_by_component "")
set(all_packages)
set(development_debs)
foreach(library IN LISTS libraries)
  stowage_needs_of(${library})
  get_target_property(name ${library} EXPORT_NAME)
  list(JOIN needed_modules " " requires)
  set(link_flags "-L\${libdir} -lstowage_${name} -pthread")
  if(name STREQUAL model)
    set(link_flags "")
  endif()
  configure_file(${CMAKE_CURRENT_LIST_DIR}/stowage.pc.in pkgconfig/stowage-${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/pkgconfig/stowage-${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  string(APPEND packages_by_component "set(stowage_${name}_needs ${needed_packages})\n")
  list(APPEND all_packages ${needed_packages})
  list(APPEND development_debs ${needed_debs})
endforeach()
list(REMOVE_DUPLICATES all_packages)
list(REMOVE_DUPLICATES development_debs)

# For find_package(stowage).
get_property(modules_by_package GLOBAL PROPERTY STOWAGE_MODULES_BY_PACKAGE)
set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/stowage)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/stowage-config.cmake.in stowage-config.cmake
  INSTALL_DESTINATION ${destination} NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(stowage-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/stowage-config.cmake ${PROJECT_BINARY_DIR}/stowage-config-version.cmake
  DESTINATION ${destination})
install(EXPORT stowage-targets NAMESPACE stowage:: DESTINATION ${destination})

if(NOT STOWAGE_BUILD_CLI)
  return()
endif()
install(TARGETS stowage COMPONENT program)
add_dependencies(stowage_installable stowage)

# Laid out as in the source tree, so that the manual's commands work from share/stowage.
install(DIRECTORY deploy examples DESTINATION ${CMAKE_INSTALL_DATADIR}/stowage
  REGEX "examples/(c/)?CMakeLists.txt" EXCLUDE)

# The program writes its own completion scripts, so it must be able to run here.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  return()
endif()
set(shells bash zsh fish)
set(paths bash-completion/completions/stowage zsh/site-functions/_stowage fish/vendor_completions.d/stowage.fish)
set(scripts)
foreach(shell path IN ZIP_LISTS shells paths)
  cmake_path(GET path PARENT_PATH folder)
  set(script ${PROJECT_BINARY_DIR}/share/${path})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  add_custom_command(OUTPUT ${script} COMMAND stowage completion ${shell} > ${script} DEPENDS stowage)
  install(FILES ${script} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
  list(APPEND scripts ${script})
endforeach()
add_custom_target(stowage_completion ALL DEPENDS ${scripts})
add_dependencies(stowage_installable stowage_completion)
