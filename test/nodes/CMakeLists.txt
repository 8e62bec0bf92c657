# The chart, and the controller that it installs, with real kubelets.

stowage_program(local_conformance SOURCES local_conformance.cc LIBRARIES stowage::conformance stowage::local)

# The sanitizers' program does not fit the controller's image.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  set(python ${stowage_SOURCE_DIR}/build/venv/bin/python)
  add_test(NAME chart WORKING_DIRECTORY ${stowage_SOURCE_DIR} COMMAND ${python} -m pytest test/nodes/test_chart.py)
  add_test(NAME nodes WORKING_DIRECTORY ${stowage_SOURCE_DIR}
    COMMAND ${python} -m tools.cluster.real.sandbox
      ${python} -m pytest --stowage=$<TARGET_FILE:stowage> test/nodes/test_nodes.py)
  set_tests_properties(chart nodes PROPERTIES LABELS nodes SKIP_RETURN_CODE 77 TIMEOUT 900)
  set_tests_properties(nodes PROPERTIES COST 150)
endif()
