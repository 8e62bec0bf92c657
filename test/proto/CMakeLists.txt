stowage_test(proto LIBRARIES stowage::proto protobuf::libprotobuf)
