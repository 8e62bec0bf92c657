file(GLOB sources CONFIGURE_DEPENDS *.cc)
stowage_library(kube_client DETAIL SOURCES ${sources}
  PUBLIC absl::statusor absl::time
  PRIVATE stowage::document stowage::http stowage::process absl::strings Threads::Threads)
