file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
# These need libraries of their own.
list(FILTER sources EXCLUDE REGEX "/core/(proto|lp)/[^/]*$")

stowage_library(core SOURCES ${sources}
  PRIVATE absl::flat_hash_map absl::flat_hash_set absl::inlined_vector absl::strings fmt::fmt Threads::Threads)
# Fused multiply-adds round differently, which would make a plan depend on the processor.
target_compile_options(stowage_core PRIVATE -ffp-contract=off $<$<CONFIG:Quick>:-O1>)
