add_library(stowage_model INTERFACE)
add_library(stowage::model ALIAS stowage_model)
set_target_properties(stowage_model PROPERTIES EXPORT_NAME model)
target_compile_features(stowage_model INTERFACE cxx_std_20)
target_include_directories(stowage_model INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(stowage_model INTERFACE absl::status absl::statusor absl::time)
set_property(GLOBAL APPEND PROPERTY STOWAGE_INSTALLED_LIBRARIES stowage_model)
