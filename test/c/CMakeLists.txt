if(NOT TARGET stowage::c)
  return()
endif()

# The library's objects rather than the library, so that the test can write requests from the model's structs.
stowage_test(c LIBRARIES stowage_c_objects stowage::core stowage::http protobuf::libprotobuf Threads::Threads)
target_include_directories(c_test PRIVATE ${stowage_SOURCE_DIR}/bindings/c/include)
target_compile_definitions(c_test PRIVATE STOWAGE_HAS_AWS=$<TARGET_EXISTS:stowage_aws>)

enable_language(C)
stowage_c_program(c_autoscaler autoscaler.c)
add_test(NAME c_autoscaler COMMAND c_autoscaler)
set_tests_properties(c_autoscaler PROPERTIES TIMEOUT 120)

# The installed library, as C and Go programs see it. They cannot link one that is built with the sanitizers.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize" OR NOT STOWAGE_INSTALL)
  return()
endif()
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
add_test(NAME c_install COMMAND ${CMAKE_COMMAND} --install ${stowage_BINARY_DIR} --component c --prefix ${prefix})
set_tests_properties(c_install PROPERTIES FIXTURES_SETUP c_installed)
foreach(check c_exports c_link)
  add_test(NAME ${check} WORKING_DIRECTORY ${stowage_SOURCE_DIR}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${prefix}/${CMAKE_INSTALL_LIBDIR} ${check})
  set_tests_properties(${check} PROPERTIES FIXTURES_REQUIRED c_installed TIMEOUT 900)
endforeach()
include(go.cmake)
