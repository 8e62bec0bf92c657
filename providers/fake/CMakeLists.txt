stowage_library(fake SOURCES fake_provider.cc ledger.cc PUBLIC stowage::core PRIVATE Threads::Threads)
