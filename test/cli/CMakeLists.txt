stowage_test(cli LIBRARIES stowage_cli stowage::proto protobuf::libprotobuf)
