cmake_minimum_required(VERSION 3.25)
project(compat LANGUAGES CXX)

find_package(stowage REQUIRED COMPONENTS model core aws azure catalog conformance driver fake manifests multi proto sim)

add_executable(compat main.cc)
target_link_libraries(compat PRIVATE stowage::model stowage::core stowage::aws stowage::azure stowage::catalog
  stowage::conformance stowage::driver stowage::fake stowage::manifests stowage::multi stowage::proto stowage::sim)
