cmake_minimum_required(VERSION 3.25)
project(stowage VERSION 0.1.0 LANGUAGES CXX)

include(CMakeDependentOption)
option(STOWAGE_CORE_ONLY "Build only stowage::model and stowage::core" OFF)
option(STOWAGE_WITH_CLP "Use COIN-OR Clp for tighter bounds and cheaper plans" ON)
cmake_dependent_option(STOWAGE_WITH_PROTO "Build stowage::proto" ON "NOT STOWAGE_CORE_ONLY" OFF)
cmake_dependent_option(STOWAGE_BUILD_CLI "Build the stowage program, which needs every library"
  ${PROJECT_IS_TOP_LEVEL} "STOWAGE_WITH_PROTO" OFF)
cmake_dependent_option(STOWAGE_BUILD_TESTS "Build the tests, examples and benchmarks"
  ${PROJECT_IS_TOP_LEVEL} "STOWAGE_BUILD_CLI" OFF)
option(STOWAGE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

include(GNUInstallDirs)
include(cmake/targets.cmake)

find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(include)
add_subdirectory(core)
if(STOWAGE_WITH_PROTO)
  add_subdirectory(core/proto)
endif()
if(NOT STOWAGE_CORE_ONLY)
  add_subdirectory(providers)
endif()
if(STOWAGE_BUILD_CLI AND EXISTS ${PROJECT_SOURCE_DIR}/core/solve.cc)
  add_subdirectory(cli)
endif()

if(STOWAGE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
