# Tests against a real control plane. Each file is one test, with a control plane of its own.

function(stowage_cluster_test name)
  add_test(NAME cluster_${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${stowage_SOURCE_DIR}/build/venv/bin/python -m pytest --stowage=$<TARGET_FILE:stowage> ${ARGN})
  # The cost starts them first, so that they do not wait alone at the end.
  set_tests_properties(cluster_${name} PROPERTIES LABELS cluster COST 100 SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  stowage_cluster_test(smoke -m smoke)
else()
  # The tests look for it beside the program.
  add_library(stepped_clock MODULE stepped_clock.cc)
  stowage_configure(stepped_clock)
  set_target_properties(stepped_clock PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${stowage_BINARY_DIR}/bin)
  file(GLOB files CONFIGURE_DEPENDS test_*.py)
  foreach(file IN LISTS files)
    string(REGEX REPLACE "^.*/test_(.*)\\.py$" "\\1" name ${file})
    stowage_cluster_test(${name} ${file})
  endforeach()
  set_tests_properties(cluster_scale PROPERTIES PROCESSORS 2 COST 200)
  set_tests_properties(cluster_go PROPERTIES FIXTURES_REQUIRED c_installed RESOURCE_LOCK go_cache)
endif()
