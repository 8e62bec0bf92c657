stowage_test(controller LIBRARIES stowage::controller)
