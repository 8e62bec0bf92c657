# The server is stowage::controller's, as the C library leaves serving to its host.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/server\\.cc$")
stowage_library(control_loop DETAIL SOURCES ${sources}
  PUBLIC stowage::document stowage::driver stowage::http stowage::kube_client stowage::manifests
  PRIVATE stowage::multi absl::strings fmt::fmt Threads::Threads)
