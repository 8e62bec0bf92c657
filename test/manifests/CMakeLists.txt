stowage_test(manifests LIBRARIES stowage::manifests stowage::document)
