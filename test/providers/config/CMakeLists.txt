if(TARGET stowage AND TARGET stowage::aws)
  stowage_test(config LABELS providers LIBRARIES stowage_test_server stowage_cli stowage::config stowage::aws)
endif()
