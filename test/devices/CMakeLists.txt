stowage_test(devices LIBRARIES stowage::core)
