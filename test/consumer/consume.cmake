# Builds other projects against Stowage. CMakeLists.txt sets the variables.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${SCRATCH} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(configure name source)
  run(${CMAKE_COMMAND} -S ${source} -B ${name} -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER} --no-warn-unused-cli
    ${ARGN})
endfunction()

file(REMOVE_RECURSE ${SCRATCH})
file(MAKE_DIRECTORY ${SCRATCH})
set(prefix ${SCRATCH}/prefix)
cmake_path(CONVERT "${prefix};${PREFIX_PATH}" TO_NATIVE_PATH_LIST prefixes)
set(ENV{CMAKE_PREFIX_PATH} "${prefixes}")

if(WAY STREQUAL core_only)
  # Only configures: compiling the core a second time is left to tools/check_release.sh.
  configure(embedded ${CMAKE_CURRENT_LIST_DIR}/embedded -DFOLDER=${SOURCE} -DSTOWAGE_CORE_ONLY=ON -DSTOWAGE_WITH_CLP=OFF)
  return()
endif()

# Moved once it is installed, as a tarball is.
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${SCRATCH}/first-place OUTPUT_QUIET)
file(RENAME ${SCRATCH}/first-place ${prefix})
run(${prefix}/bin/stowage plan -f ${prefix}/share/stowage/examples/manifests/shop.yaml --effort fast)

configure(whole ${CMAKE_CURRENT_LIST_DIR}/installed -DEXAMPLES=${SOURCE}/examples)
run(${CMAKE_COMMAND} --build whole)
run(whole/embed)

configure(compat ${SOURCE}/test/compat/cpp)
run(${CMAKE_COMMAND} --build compat)
run(compat/compat ${SOURCE}/test/compat/files)

configure(core ${CMAKE_CURRENT_LIST_DIR}/embedded -DSTOWAGE_CORE_ONLY=ON)

# The same program, which uses every library, as pkg-config links it.
string(REPLACE ":" "/lib/pkgconfig:" folders "${prefixes}:")
set(ENV{PKG_CONFIG_PATH} "${prefix}/${LIBDIR}/pkgconfig:${folders}")
set(modules aws azure conformance driver manifests multi proto sim)
list(TRANSFORM modules PREPEND stowage-)
execute_process(COMMAND pkg-config --cflags --libs ${modules} OUTPUT_VARIABLE flags COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(flags UNIX_COMMAND "${flags}")
run(${COMPILER} compat/CMakeFiles/compat.dir/main.cc.o ${flags} -o linked)
run(${COMPILER} -std=c++20 -E ${SOURCE}/examples/embed.cc ${flags} -w OUTPUT_QUIET)
