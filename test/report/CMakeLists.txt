# The sanitizers would learn nothing here that the `cli` test does not show them.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  add_test(NAME report COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:stowage>
    WORKING_DIRECTORY ${stowage_SOURCE_DIR})
  set_tests_properties(report PROPERTIES LABELS browser SKIP_RETURN_CODE 77 TIMEOUT 900)
endif()
