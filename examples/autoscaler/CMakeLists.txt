cmake_minimum_required(VERSION 3.25)
project(autoscaler LANGUAGES CXX)

find_package(stowage 0.1 REQUIRED COMPONENTS conformance controller http)
find_package(nlohmann_json REQUIRED)

add_library(vm_provider vm_provider.cc)
target_link_libraries(vm_provider PUBLIC stowage::bootstrap stowage::http PRIVATE nlohmann_json::nlohmann_json)

add_executable(autoscaler main.cc)
target_link_libraries(autoscaler PRIVATE vm_provider stowage::controller)

add_executable(conformance conformance.cc)
target_link_libraries(conformance PRIVATE vm_provider stowage::conformance)
