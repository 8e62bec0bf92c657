stowage_test(solver LIBRARIES stowage::core)
