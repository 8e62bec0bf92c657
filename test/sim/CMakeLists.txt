stowage_test(sim LIBRARIES stowage::sim)
