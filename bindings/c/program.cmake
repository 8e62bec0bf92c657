# stowage_c_program(NAME SOURCES...) makes bin/NAME from C sources, on the shared library. Enable the language first.
function(stowage_c_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE stowage::c)
  target_compile_options(${name} PRIVATE -Wall -Wextra -pedantic $<$<BOOL:${STOWAGE_WARNINGS_AS_ERRORS}>:-Werror>)
  # A library that is built with the sanitizers needs their C++ run time from the program.
  set_target_properties(${name} PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF LINKER_LANGUAGE CXX UNITY_BUILD OFF
    RUNTIME_OUTPUT_DIRECTORY ${stowage_BINARY_DIR}/bin)
endfunction()
