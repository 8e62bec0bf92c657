stowage_test(manifests LIBRARIES stowage::core stowage::manifests stowage::document)
