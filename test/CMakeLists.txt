find_package(Catch2 REQUIRED)

if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  add_library(stowage_test_main INTERFACE)
  target_link_libraries(stowage_test_main INTERFACE Catch2::Catch2WithMain)
else()
  add_library(stowage_test_main STATIC support/main.cc)
  stowage_configure(stowage_test_main)
  target_compile_options(stowage_test_main PRIVATE -O0)
  target_link_libraries(stowage_test_main PUBLIC Catch2::Catch2)
endif()

# The sanitizers make a property ten to thirty times slower, so they take one seed in `step`. The release build takes all.
function(stowage_thin_seeds test step)
  if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
    set_tests_properties(${test} PROPERTIES ENVIRONMENT STOWAGE_ONE_SEED_IN=${step})
  endif()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
