if(TARGET stowage AND TARGET stowage::aws AND TARGET stowage::azure)
  stowage_test(config LABELS providers LIBRARIES stowage_test_server stowage_cli stowage::config stowage::aws)
endif()
