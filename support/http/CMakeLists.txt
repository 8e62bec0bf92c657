find_package(CURL 7.80 REQUIRED)

stowage_library(http SOURCES client.cc form.cc transfer.cc
  PRIVATE CURL::libcurl absl::strings fmt::fmt Threads::Threads)
