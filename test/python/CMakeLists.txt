# Each file is one test, on the module that this build made. An interpreter without the sanitizers could not load theirs.
if(NOT STOWAGE_WITH_PYTHON OR CMAKE_CXX_FLAGS MATCHES -fsanitize)
  return()
endif()

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE "^.*/test_(.*)\\.py$" "python_\\1" name ${file})
  add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${stowage_SOURCE_DIR}/build/venv/bin/python -m pytest ${file})
  set_tests_properties(${name} PROPERTIES LABELS python TIMEOUT 900
    ENVIRONMENT "PYTHONPATH=${stowage_BINARY_DIR}/python;STOWAGE=$<TARGET_FILE:stowage>")
endforeach()

# Needs ../shared, and is skipped without it.
add_test(NAME shared_harness COMMAND ${stowage_SOURCE_DIR}/build/venv/bin/python ${CMAKE_CURRENT_SOURCE_DIR}/harness_run.py)
set_tests_properties(shared_harness PROPERTIES LABELS shared SKIP_RETURN_CODE 77 TIMEOUT 900
  ENVIRONMENT "PYTHONPATH=${stowage_BINARY_DIR}/python")
