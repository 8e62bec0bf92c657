stowage_library(multi SOURCES for_pools.cc multi_provider.cc PRIVATE stowage::catalog stowage::core Threads::Threads)
