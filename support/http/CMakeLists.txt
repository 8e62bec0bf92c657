stowage_library(http SOURCES client.cc form.cc transfer.cc url.cc PRIVATE absl::strings fmt::fmt Threads::Threads)

# A library apart, so that the C library can take all of stowage::http and none of libcurl.
if(STOWAGE_WITH_CONTROLLER OR (STOWAGE_WITH_CURL AND stowage_enabled_providers))
  find_package(CURL 7.80 REQUIRED)
  stowage_library(curl DETAIL SOURCES curl.cc PRIVATE CURL::libcurl absl::strings)
  target_link_libraries(stowage_http PRIVATE stowage::curl)
else()
  target_sources(stowage_http PRIVATE no_curl.cc)
endif()
