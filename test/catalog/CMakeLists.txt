if(TARGET stowage_catalog)
  stowage_test(catalog LIBRARIES stowage::catalog stowage::core)
endif()
