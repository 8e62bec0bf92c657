# Builds the project in project/ against Stowage. CMakeLists.txt sets the variables.
function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE ${SCRATCH})
cmake_path(CONVERT "${SCRATCH}/prefix;${PREFIX_PATH}" TO_NATIVE_PATH_LIST prefixes)
set(ENV{CMAKE_PREFIX_PATH} "${prefixes}")
set(configure ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/project -B ${SCRATCH}/build -G ${GENERATOR}
  -DCMAKE_CXX_COMPILER=${COMPILER} -DEXAMPLES=${SOURCE}/examples --no-warn-unused-cli)

if(WAY STREQUAL installed)
  run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${SCRATCH}/prefix)
  run(${SCRATCH}/prefix/bin/stowage plan -f ${SOURCE}/examples/manifests/shop.yaml --effort fast)
  run(${configure})
  run(${CMAKE_COMMAND} --build ${SCRATCH}/build)
  run(${SCRATCH}/build/embed)
else()
  # Configuring fails if the core asks for any of these. Compiling it a second time would show nothing more.
  foreach(package benchmark Catch2 CLI11 CURL OpenSSL PkgConfig Protobuf pugixml simdjson)
    list(APPEND configure -DCMAKE_DISABLE_FIND_PACKAGE_${package}=ON)
  endforeach()
  run(${configure} -DSTOWAGE_SOURCE=${SOURCE} -DSTOWAGE_CORE_ONLY=ON -DSTOWAGE_WITH_CLP=OFF)
endif()
