# libstowage_c, shared and static. `cmake --install BUILD --component c` installs it alone.
set(schema_folder ${stowage_SOURCE_DIR}/core/proto)
file(GLOB schemas CONFIGURE_DEPENDS ${schema_folder}/stowage/v1/*.proto)
add_custom_command(OUTPUT schemas.inc
  COMMAND protobuf::protoc -I ${schema_folder} --include_imports -o schemas.pb stowage/v1/controller.proto
  COMMAND ${CMAKE_COMMAND} -D from=schemas.pb -D to=schemas.inc -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  BYPRODUCTS schemas.pb
  DEPENDS ${schemas} embed.cmake)
add_custom_target(stowage_c_schemas DEPENDS schemas.inc)

# Of stowage::proto it takes only slot.cc, as the rest would add its types to protobuf's registry; see wire.h.
add_library(stowage_c_objects OBJECT
  boundary.cc call.cc callbacks.cc cluster.cc controller.cc file_link.cc input.cc pod_changes.cc provider.cc
  provider_handle.cc provisioner.cc solving.cc transport.cc wire.cc ${schema_folder}/slot.cc)
# Its HTTP is its host's. With this, nothing takes curl.cc from its archive.
if(TARGET stowage_curl)
  target_sources(stowage_c_objects PRIVATE ${stowage_SOURCE_DIR}/support/http/no_curl.cc)
endif()
# As one batch, since each would instantiate the codec anew.
set_target_properties(stowage_c_objects PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
stowage_configure(stowage_c_objects)
add_dependencies(stowage_c_objects stowage_c_schemas)
target_compile_definitions(stowage_c_objects PRIVATE STOWAGE_C_VERSION="${PROJECT_VERSION}")
target_include_directories(stowage_c_objects PRIVATE include ${CMAKE_CURRENT_BINARY_DIR})
set(parts bootstrap catalog config conformance control_loop core document driver fake http kube_client local manifests
  multi process sim text ${stowage_enabled_providers})
list(TRANSFORM parts PREPEND stowage_)
target_link_libraries(stowage_c_objects PRIVATE ${parts} protobuf::libprotobuf)

add_library(stowage_c SHARED $<TARGET_OBJECTS:stowage_c_objects>)
add_library(stowage::c ALIAS stowage_c)
# The ABI's version, which is not the project's, and changes only if a program would have to be built again.
set_target_properties(stowage_c PROPERTIES EXPORT_NAME c SOVERSION 1 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(stowage_c INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
if(STOWAGE_WITH_AWS)
  # Taken in whole where its archive allows, so that programs need no more libraries with AWS than without.
  find_library(STOWAGE_PUGIXML_ARCHIVE libpugixml.a)
  if(STOWAGE_PUGIXML_ARCHIVE)
    set(whole -Wl,--whole-archive,${STOWAGE_PUGIXML_ARCHIVE},--no-whole-archive)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -shared ${whole} -o ${CMAKE_CURRENT_BINARY_DIR}/pugixml-trial.so
      RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
    if(NOT refused)
      target_link_options(stowage_c PRIVATE ${whole})
    endif()
  endif()
endif()
target_link_libraries(stowage_c PRIVATE ${parts} protobuf::libprotobuf)
target_link_options(stowage_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed)

# One archive with all of the project that it needs.
list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE part_objects)
add_library(stowage_c_static STATIC $<TARGET_OBJECTS:stowage_c_objects> ${part_objects} fmt_archive.cc)
stowage_configure(stowage_c_static)
set_target_properties(stowage_c_static PROPERTIES OUTPUT_NAME stowage_c UNITY_BUILD OFF)
target_compile_options(stowage_c_static PRIVATE -O1 -fno-inline -w)
target_include_directories(stowage_c_static PRIVATE $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)

include(program.cmake)

if(NOT STOWAGE_INSTALL)
  return()
endif()

# Spelt out in the .pc file, so that users of the shared library need none of these packages' own.
find_package(PkgConfig REQUIRED)
set(modules protobuf yaml-0.1 absl_flat_hash_map absl_flat_hash_set absl_statusor absl_time)
if(STOWAGE_WITH_AWS)
  list(APPEND modules pugixml)
endif()
if(STOWAGE_WITH_CLP)
  list(PREPEND modules clp)
endif()
# Not pkg_check_modules, which asks a dozen questions: pkgconf 1.8 takes seconds over each with current protobuf.
list(JOIN CMAKE_PREFIX_PATH "/lib/pkgconfig:" search_path)
execute_process(
  COMMAND ${CMAKE_COMMAND} -E env "PKG_CONFIG_PATH=$ENV{PKG_CONFIG_PATH}:${search_path}/lib/pkgconfig"
    ${PKG_CONFIG_EXECUTABLE} --static --libs ${modules}
  OUTPUT_VARIABLE static_flags COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(static_flags UNIX_COMMAND "${static_flags}")
list(FILTER static_flags EXCLUDE REGEX "^-Wl,") # cgo refuses them, and none matters to an archive
if("-llapack" IN_LIST static_flags)
  # LAPACK's own .pc file leaves out Fortran's run-time libraries.
  list(APPEND static_flags -lgfortran)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|i.86")
    list(APPEND static_flags -lquadmath)
  endif()
endif()
list(APPEND static_flags -lstdc++ -lm -pthread)
list(JOIN static_flags " " static_flags)
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(stowage-c.pc.in stowage-c.pc @ONLY)

install(TARGETS stowage_c EXPORT stowage-targets COMPONENT c)
install(TARGETS stowage_c_static COMPONENT c)
install(DIRECTORY include/stowage TYPE INCLUDE COMPONENT c)
install(FILES ${schemas} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/stowage/v1 COMPONENT c)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/stowage-c.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT c)
