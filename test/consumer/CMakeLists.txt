# Uses the project from outside, in the two ways that an embedder can. A sanitizer's build links with nothing else.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

foreach(way installed core_only)
  add_test(NAME consumer_${way} COMMAND ${CMAKE_COMMAND} -DWAY=${way}
    -DSOURCE=${stowage_SOURCE_DIR} -DBUILD=${stowage_BINARY_DIR} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/${way}
    -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER} "-DPREFIX_PATH=${CMAKE_PREFIX_PATH}"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/consume.cmake)
endforeach()
