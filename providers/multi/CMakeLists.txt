stowage_library(multi SOURCES multi_provider.cc PRIVATE stowage::catalog stowage::core Threads::Threads)
