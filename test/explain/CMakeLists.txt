stowage_test(explain LIBRARIES stowage::core)
