if(TARGET stowage::demo AND TARGET stowage::conformance)
  stowage_test(demo LIBRARIES stowage::conformance stowage::demo stowage::document)
endif()
