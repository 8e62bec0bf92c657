find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)
stowage_dependency(PkgConfig::httplib httplib cpp-httplib libcpp-httplib-dev)

file(GLOB sources CONFIGURE_DEPENDS *.cc ../base/*.cc)
stowage_library(controller SOURCES ${sources} ${stowage_SOURCE_DIR}/kube/controller/server.cc
  PUBLIC stowage::bootstrap stowage::driver
  PRIVATE stowage::control_loop absl::strings fmt::fmt $<BUILD_INTERFACE:CLI11::CLI11> PkgConfig::httplib
    Threads::Threads)
