stowage_test(model LIBRARIES stowage::model)
