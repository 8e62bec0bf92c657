# A project that takes Stowage from a git URL (GIT_URL and GIT_TAG), from a folder (FOLDER), or else as installed.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

# With this, configuring fails if Stowage asks for anything that the core does not need.
if(STOWAGE_CORE_ONLY)
  foreach(package benchmark Catch2 CLI11 CURL OpenSSL Protobuf pugixml utf8cpp)
    set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON)
  endforeach()
endif()
if(STOWAGE_CORE_ONLY AND DEFINED STOWAGE_WITH_CLP AND NOT STOWAGE_WITH_CLP)
  set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON)
endif()

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(stowage GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_TAG})
  FetchContent_MakeAvailable(stowage)
elseif(FOLDER)
  add_subdirectory(${FOLDER} stowage)
else()
  find_package(stowage REQUIRED COMPONENTS core)
endif()

add_executable(rack main.cc)
target_link_libraries(rack PRIVATE stowage::core)
