stowage_library(local NO_INSTALL SOURCES provider.cc
  PRIVATE stowage::bootstrap stowage::document stowage::http absl::strings)
