if(NOT TARGET stowage::c)
  return()
endif()

# The library's objects rather than the library, so that the test can write requests from the model's structs.
stowage_test(c LIBRARIES stowage_c_objects stowage::core protobuf::libprotobuf Threads::Threads)
target_include_directories(c_test PRIVATE ${stowage_SOURCE_DIR}/bindings/c/include)

# The installed library, as C and Go programs see it. They cannot link one that is built with the sanitizers.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize" OR NOT STOWAGE_INSTALL)
  return()
endif()
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
add_test(NAME c_install COMMAND ${CMAKE_COMMAND} --install ${stowage_BINARY_DIR} --component c --prefix ${prefix})
set_tests_properties(c_install PROPERTIES FIXTURES_SETUP c_installed)
foreach(check c_exports c_link go_test go_examples go_static compat_go)
  add_test(NAME ${check} WORKING_DIRECTORY ${stowage_SOURCE_DIR}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${prefix}/${CMAKE_INSTALL_LIBDIR} ${check})
  set_tests_properties(${check} PROPERTIES FIXTURES_REQUIRED c_installed SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()
# Side by side, each would compile k8s.io/api.
set_tests_properties(go_test go_examples go_static compat_go PROPERTIES RESOURCE_LOCK go_cache)
