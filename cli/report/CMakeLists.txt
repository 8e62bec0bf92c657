# Results as pages, tables and documents, without the rest of the program. The Python package shows them too.
file(GLOB pages CONFIGURE_DEPENDS *.cc)
set(writers caveats consolidation_output files output plan_document plan_table table text)
list(TRANSFORM writers REPLACE "(.+)" "${stowage_SOURCE_DIR}/cli/\\1.cc")
stowage_library(report NO_INSTALL SOURCES ${pages} ${writers}
  PUBLIC stowage::core
  PRIVATE absl::flat_hash_map absl::strings fmt::fmt stowage::document stowage::sim stowage::text)

include(embed.cmake)
stowage_embed_report(stowage_report)
