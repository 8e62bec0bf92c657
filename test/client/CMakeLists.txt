stowage_test(client
  LIBRARIES stowage_cli stowage_test_server stowage::kube_client stowage::document Threads::Threads)
