stowage_test(document LIBRARIES stowage::document stowage::text)
