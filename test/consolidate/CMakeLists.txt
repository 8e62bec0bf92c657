stowage_test(consolidate LIBRARIES stowage::core)
target_sources(consolidate_test PRIVATE ../properties/generator.cc ../properties/generator_pods.cc)
set_tests_properties(consolidate PROPERTIES COST 60) # Long under the sanitizers, so it starts early.
stowage_thin_seeds(consolidate 4)

if(NOT TARGET stowage)
  return()
endif()
target_link_libraries(consolidate_test PRIVATE stowage_cli)
target_compile_definitions(consolidate_test PRIVATE STOWAGE_HAS_CLI)

# Needs ../shared, and is skipped without it.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  add_test(NAME shared_consolidation
    COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/shrink_workloads.py $<TARGET_FILE:stowage>
    WORKING_DIRECTORY ${stowage_SOURCE_DIR})
  set_tests_properties(shared_consolidation PROPERTIES LABELS shared SKIP_RETURN_CODE 77 TIMEOUT 900
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${stowage_SOURCE_DIR}/build/venv/bin)
endif()
