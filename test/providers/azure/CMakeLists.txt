if(TARGET stowage::azure AND TARGET stowage::conformance AND TARGET stowage::multi)
  stowage_test(azure LABELS providers
    LIBRARIES stowage::azure stowage::conformance stowage::core stowage::document stowage::multi stowage_test_server)
endif()
