stowage_test(provision LIBRARIES stowage::driver stowage::sim Threads::Threads)
