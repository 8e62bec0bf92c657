stowage_library(fake_cloud NO_INSTALL
  SOURCES cloud.cc events.cc journal.cc journaled_cloud.cc kubelets.cc objects.cc slices.cc
  PUBLIC stowage::core stowage::kube_client
  PRIVATE absl::strings fmt::fmt stowage::document stowage::fake stowage::http Threads::Threads)
