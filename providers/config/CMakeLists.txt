stowage_library(config NO_INSTALL
  SOURCES config.cc file_stamp.cc region_labels.cc reloading.cc ../descriptor/config.cc
  PRIVATE stowage::catalog stowage::core stowage::document stowage::local stowage::multi Threads::Threads)
stowage_descriptor_sources(stowage_config config.cc)
stowage_descriptor_sources(stowage_config twin.cc)

# A provider that is left out of the build is refused by name in the file.
foreach(provider IN LISTS stowage_providers)
  string(TOUPPER STOWAGE_HAS_${provider} has)
  target_compile_definitions(stowage_config PRIVATE ${has}=$<TARGET_EXISTS:stowage_${provider}>)
  target_link_libraries(stowage_config PRIVATE $<TARGET_NAME_IF_EXISTS:stowage_${provider}>)
endforeach()
