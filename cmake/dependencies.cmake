# What the installed libraries need of the system. Each row holds the start of a dependency's CMake targets, its name
# in stowage-config.cmake.in, its pkg-config module (* is the rest of the target's name) and its Debian package.
set(stowage_dependencies
  "absl::              absl      absl_*    libabsl-dev"
  "fmt::               fmt       fmt       libfmt-dev"
  "PkgConfig::clp      clp       clp       coinor-libclp-dev"
  "protobuf::          Protobuf  protobuf  libprotobuf-dev"
  "PkgConfig::libyaml  libyaml   yaml-0.1  libyaml-dev"
  "CURL::              CURL      libcurl   libcurl4-openssl-dev"
  "pugixml::           pugixml   pugixml   libpugixml-dev")

# Sets these lists in the caller, for all that `library` links, directly or not: needed_packages (CMake's) and
# needed_debs. needed_modules (pkg-config's) holds only what it links directly.
function(stowage_needs_of library)
  get_property(links TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM links REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1")
  list(FILTER links EXCLUDE REGEX "^(\\$<BUILD_INTERFACE:.*|Threads::Threads)$")
  set(packages)
  set(modules)
  set(debs)
  foreach(link IN LISTS links)
    if(link MATCHES "^stowage::")
      stowage_needs_of(${link})
      get_target_property(name ${link} EXPORT_NAME)
      list(APPEND packages ${needed_packages})
      list(APPEND modules stowage-${name})
      list(APPEND debs ${needed_debs})
      continue()
    endif()
    set(known FALSE)
    foreach(row IN LISTS stowage_dependencies)
      separate_arguments(row UNIX_COMMAND "${row}")
      list(POP_FRONT row start package module deb)
      if(link MATCHES "^${start}(.*)")
        string(REPLACE "*" "${CMAKE_MATCH_1}" module ${module})
        list(APPEND packages ${package})
        list(APPEND modules ${module})
        list(APPEND debs ${deb})
        set(known TRUE)
      endif()
    endforeach()
    if(NOT known)
      message(AUTHOR_WARNING "${library} links ${link}, which cmake/dependencies.cmake does not list")
    endif()
  endforeach()
  foreach(kind packages modules debs)
    list(REMOVE_DUPLICATES ${kind})
    set(needed_${kind} "${${kind}}" PARENT_SCOPE)
  endforeach()
endfunction()
