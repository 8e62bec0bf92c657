if(TARGET stowage::aws)
  stowage_test(aws LABELS providers
    LIBRARIES stowage_test_server stowage::aws stowage::conformance stowage::core absl::strings Threads::Threads)
endif()
