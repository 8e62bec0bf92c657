if(TARGET stowage::aws)
  find_package(pugixml REQUIRED)
  stowage_test(aws LABELS providers
    LIBRARIES stowage_test_server stowage::aws stowage::conformance stowage::core absl::strings pugixml::pugixml
              Threads::Threads)
endif()
