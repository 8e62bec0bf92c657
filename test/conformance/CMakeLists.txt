if(TARGET stowage::conformance AND TARGET stowage::fake AND TARGET stowage::multi)
  stowage_test(conformance LIBRARIES stowage::catalog stowage::conformance stowage::core stowage::fake stowage::multi)
endif()
