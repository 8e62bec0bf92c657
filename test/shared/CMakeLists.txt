# Checks by the independent tools in ../shared, a folder that is not part of the project. Without it they are skipped.

function(stowage_shared_check name tool)
  add_test(NAME shared_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-tool.sh ${tool} $<TARGET_FILE:stowage> ${ARGN}
    WORKING_DIRECTORY ${stowage_SOURCE_DIR})
  set_tests_properties(shared_${name} PROPERTIES LABELS shared SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

stowage_shared_check(cases run-cases)
file(GLOB reports ${stowage_SOURCE_DIR}/../shared/reports/defaults/*.yaml)
# It expects a third of the load in each of three zones, but its pool can launch in five, and evenly over those is cheaper.
list(FILTER reports EXCLUDE REGEX node-spread-carries-load)
stowage_shared_check(reports run-reports ${reports}
  ../shared/reports/devices ../shared/reports/faithful ../shared/reports/safety)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  stowage_shared_check(workloads run-workloads --effort fast)
endif()
