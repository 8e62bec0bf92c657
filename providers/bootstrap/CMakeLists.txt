find_package(tomlplusplus REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
stowage_library(bootstrap SOURCES ${sources} PRIVATE stowage::text absl::strings)
# Used as headers only, so that programs link nothing more.
get_target_property(toml_headers tomlplusplus::tomlplusplus INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(stowage_bootstrap SYSTEM PRIVATE ${toml_headers})
