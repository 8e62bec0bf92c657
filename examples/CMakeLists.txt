stowage_program(example_embed SOURCES embed.cc LIBRARIES stowage::catalog stowage::core)
add_test(NAME example_embed COMMAND example_embed)
set_tests_properties(example_embed PROPERTIES PASS_REGULAR_EXPRESSION " pods\n.* an hour, 0 left out")

# For the linters alone: a cluster test builds this one against the installed package, as a user would.
find_package(nlohmann_json QUIET)
if(nlohmann_json_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS autoscaler/*.cc)
  add_library(example_autoscaler OBJECT EXCLUDE_FROM_ALL ${sources})
  stowage_configure(example_autoscaler)
  set_target_properties(example_autoscaler PROPERTIES UNITY_BUILD_BATCH_SIZE 1)
  target_link_libraries(example_autoscaler PRIVATE stowage::model nlohmann_json::nlohmann_json)
endif()

if(TARGET stowage::c)
  add_subdirectory(c)
endif()
