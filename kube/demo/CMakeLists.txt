add_library(stowage_demo STATIC demo.cc events.cc journal.cc journaled_cloud.cc kubelets.cc objects.cc)
add_library(stowage::demo ALIAS stowage_demo)
stowage_configure(stowage_demo)
target_link_libraries(stowage_demo
  PUBLIC stowage::core stowage::kube_client
  PRIVATE fmt::fmt stowage::document stowage::fake stowage::http Threads::Threads)
