# A cloud that is left out of the build is refused by name in the file.
stowage_library(config NO_INSTALL
  SOURCES aws_section.cc azure_section.cc config.cc pools.cc region_labels.cc shared_sections.cc
  PRIVATE stowage::catalog stowage::core stowage::document stowage::multi
    $<TARGET_NAME_IF_EXISTS:stowage_aws> $<TARGET_NAME_IF_EXISTS:stowage_azure>)
target_compile_definitions(stowage_config PRIVATE
  STOWAGE_HAS_AWS=$<TARGET_EXISTS:stowage_aws> STOWAGE_HAS_AZURE=$<TARGET_EXISTS:stowage_azure>)
