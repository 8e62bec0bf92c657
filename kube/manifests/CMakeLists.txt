file(GLOB sources CONFIGURE_DEPENDS *.cc)
stowage_library(manifests SOURCES ${sources} PUBLIC absl::statusor absl::time PRIVATE stowage::document fmt::fmt)
