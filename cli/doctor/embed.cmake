# Puts the manifests of deploy/ into shipped_manifests.h, as the doctor derives its checks from them.

function(stowage_embed_manifests target)
  set(names Controller Definitions Policies Rights BindingRights Minting)
  set(files controller.yaml crds.yaml policy.yaml rbac.yaml optional/bind.yaml optional/tokens.yaml)
  set(constants "")
  foreach(name file IN ZIP_LISTS names files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${stowage_SOURCE_DIR}/deploy/${file})
    file(READ ${stowage_SOURCE_DIR}/deploy/${file} text)
    string(APPEND constants "inline constexpr Shipped kShipped${name}{\"deploy/${file}\", R\"yaml(${text})yaml\"};\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/shipped_manifests.h @ONLY
    CONTENT "#pragma once\nnamespace stowage::cli::doctor {\n@constants@}\n")
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
