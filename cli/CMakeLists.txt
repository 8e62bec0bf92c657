find_package(OpenSSL REQUIRED COMPONENTS Crypto)

# All but main, so that tests can run the program in their own process.
file(GLOB sources CONFIGURE_DEPENDS *.cc doctor/*.cc migrate/*.cc what_if/*.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
get_target_property(report_sources stowage_report SOURCES)
list(REMOVE_ITEM sources ${report_sources})
add_library(stowage_cli STATIC ${sources})
stowage_configure(stowage_cli)
target_link_libraries(stowage_cli
  PUBLIC stowage::core stowage::report
  PRIVATE absl::flat_hash_map absl::strings fmt::fmt OpenSSL::Crypto Threads::Threads
    stowage::bootstrap
    stowage::catalog
    stowage::config
    stowage::control_loop
    stowage::controller
    stowage::fake_cloud
    stowage::document
    stowage::kube_client
    stowage::manifests
    stowage::multi
    stowage::sim
    stowage::text
    stowage::proto)
target_compile_definitions(stowage_cli PRIVATE STOWAGE_VERSION="${PROJECT_VERSION}")

include(doctor/embed.cmake)
stowage_embed_manifests(stowage_cli)

stowage_program(stowage SOURCES main.cc LIBRARIES stowage_cli)
