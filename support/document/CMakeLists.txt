find_package(PkgConfig REQUIRED)
pkg_check_modules(libyaml REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1)

stowage_library(document DETAIL
  SOURCES builder.cc json.cc json_scanner.cc parse.cc scalars.cc source.cc value.cc yaml.cc yaml_hints.cc
  PUBLIC stowage::text absl::statusor absl::time
  PRIVATE fmt::fmt PkgConfig::libyaml)
