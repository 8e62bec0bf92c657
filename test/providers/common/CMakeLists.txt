if(TARGET stowage::bootstrap)
  stowage_test(provider_common LABELS providers
    LIBRARIES stowage_test_server stowage::bootstrap stowage::document absl::strings Threads::Threads)
endif()
