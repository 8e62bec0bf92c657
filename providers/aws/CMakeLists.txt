find_package(pugixml REQUIRED)
stowage_dependency(pugixml:: pugixml pugixml libpugixml-dev)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
stowage_library(aws SOURCES ${sources}
  PRIVATE stowage::bootstrap stowage::catalog stowage::document stowage::http stowage::process
          absl::strings pugixml::pugixml Threads::Threads)
