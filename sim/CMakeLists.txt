file(GLOB sources CONFIGURE_DEPENDS *.cc)
stowage_library(sim SOURCES ${sources} PUBLIC stowage::core stowage::fake PRIVATE stowage::document fmt::fmt)
