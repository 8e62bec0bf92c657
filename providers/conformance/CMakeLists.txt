stowage_library(conformance SOURCES conformance.cc PRIVATE stowage::core Threads::Threads)
