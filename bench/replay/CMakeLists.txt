stowage_program(trace_replay SOURCES first_fit_policy.cc trace_replay.cc
  LIBRARIES absl::strings fmt::fmt stowage::catalog stowage::sim)

add_test(NAME trace_replay COMMAND trace_replay ${CMAKE_CURRENT_SOURCE_DIR}/tiny-trace.csv built-in 1 1)
