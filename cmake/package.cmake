# `cpack` in the build folder packs what install.cmake installs into packages/: a tarball and, on Debian, a .deb.
set(CPACK_GENERATOR TGZ)
find_program(STOWAGE_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(STOWAGE_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
string(TOLOWER stowage-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_PACKAGE_FILE_NAME)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The Stowage maintainers" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION "Stowage reads Kubernetes manifests and node pools, and returns a verified plan
of the machines to buy and where each pod goes. This package has the program,
the libraries and their headers, examples and the manual.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# CPack's source archive would take in the build folders; `git archive` makes a clean one.
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# Depends is read from the binaries. Only those who link the C++ libraries need the development packages.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
list(JOIN development_debs ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)
string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", pkgconf")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian-layout.cmake)

include(CPack)
