find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(stowage_controller STATIC ${sources})
add_library(stowage::controller ALIAS stowage_controller)
stowage_configure(stowage_controller)
target_link_libraries(stowage_controller
  PUBLIC stowage::document stowage::driver stowage::http stowage::kube_client stowage::manifests
  PRIVATE absl::strings fmt::fmt PkgConfig::httplib Threads::Threads)
