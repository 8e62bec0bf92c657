stowage_test(controller LIBRARIES stowage::control_loop stowage::controller)
