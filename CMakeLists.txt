cmake_minimum_required(VERSION 3.25)
project(stowage VERSION 0.1.0 LANGUAGES CXX)

option(STOWAGE_WITH_CLP "Use COIN-OR Clp for tighter bounds and cheaper plans" ON)
option(STOWAGE_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(STOWAGE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

include(GNUInstallDirs)
include(cmake/targets.cmake)

find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(include)
add_subdirectory(core)
add_subdirectory(providers)

if(STOWAGE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
