# The files here serve every test. The folders test those of support/.
add_subdirectory(cache)
add_subdirectory(document)
add_subdirectory(http)
add_subdirectory(parallel)
add_subdirectory(process)
add_subdirectory(text)
