# The Go module on the installed library. test/cluster/test_go.py links it statically.
foreach(check go_test go_examples compat_go)
  add_test(NAME ${check} WORKING_DIRECTORY ${stowage_SOURCE_DIR}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/go.sh ${prefix}/${CMAKE_INSTALL_LIBDIR} ${check})
  # Side by side, each would compile the dependencies.
  set_tests_properties(${check} PROPERTIES
    FIXTURES_REQUIRED c_installed RESOURCE_LOCK go_cache SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()
