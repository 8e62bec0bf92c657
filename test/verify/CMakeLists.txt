stowage_test(verify LIBRARIES stowage::core)
