stowage_test(fake LIBRARIES stowage::fake)
