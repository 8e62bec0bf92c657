# How the project declares its libraries and tests.

# The warnings and include path of the project's own code. Private headers are included from the root: "core/x.h".
function(stowage_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${stowage_SOURCE_DIR})
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF POSITION_INDEPENDENT_CODE ON)
  # Designated initialisers leave fields out on purpose, and GCC 12 raises the other two falsely in std::string.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized -fno-semantic-interposition>
    $<$<BOOL:${STOWAGE_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# stowage_library(core SOURCES ... PUBLIC ... PRIVATE ...) makes stowage::core, which install.cmake installs. A library
# with no public header is DETAIL if a public one links it, and is installed under a name that says so; else NO_INSTALL.
function(stowage_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "DETAIL;NO_INSTALL" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(stowage_${name} STATIC ${arg_SOURCES})
  add_library(stowage::${name} ALIAS stowage_${name})
  stowage_configure(stowage_${name})
  target_link_libraries(stowage_${name} PUBLIC stowage::model ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(arg_DETAIL)
    set_target_properties(stowage_${name} PROPERTIES EXPORT_NAME detail_${name} OUTPUT_NAME stowage_detail_${name})
  else()
    set_target_properties(stowage_${name} PROPERTIES EXPORT_NAME ${name})
  endif()
  if(NOT arg_NO_INSTALL)
    set_property(GLOBAL APPEND PROPERTY STOWAGE_INSTALLED_LIBRARIES stowage_${name})
  endif()
endfunction()

# stowage_program(stowage SOURCES ... LIBRARIES ...) makes bin/stowage in the build folder.
function(stowage_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  stowage_configure(${name})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${stowage_BINARY_DIR}/bin)
endfunction()

# stowage_test(core LIBRARIES ... [LABELS ...]) makes core_test from the .cc files of the current folder. It runs
# in the root of the source tree.
function(stowage_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES;LABELS")
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_test ${sources})
  stowage_configure(${name}_test)
  # Optimising assertions takes far longer than it saves.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE stowage_test_main fmt::fmt ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${stowage_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" TIMEOUT 900)
endfunction()
