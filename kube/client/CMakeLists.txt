file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(stowage_kube_client STATIC ${sources})
add_library(stowage::kube_client ALIAS stowage_kube_client)
stowage_configure(stowage_kube_client)
target_link_libraries(stowage_kube_client
  PUBLIC stowage::model absl::statusor absl::time
  PRIVATE stowage::document stowage::http absl::strings Threads::Threads)
