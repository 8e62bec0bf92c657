stowage_test(why LIBRARIES stowage::core)
