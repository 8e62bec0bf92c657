cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(stowage 0.1 REQUIRED)

# Every installed header must compile without the source tree, and every library must link whole.
get_target_property(include_folder stowage::model INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB includes RELATIVE ${include_folder} ${include_folder}/stowage/*.h)
list(TRANSFORM includes REPLACE "(.+)" "#include <\\1>\n")
file(WRITE ${PROJECT_BINARY_DIR}/headers.cc ${includes})
get_directory_property(libraries IMPORTED_TARGETS)
list(FILTER libraries INCLUDE REGEX "^stowage::")
list(REMOVE_ITEM libraries stowage::model stowage::c)

add_executable(embed ${EXAMPLES}/embed.cc ${PROJECT_BINARY_DIR}/headers.cc)
target_link_libraries(embed PRIVATE ${libraries})
# Not CMake's WHOLE_ARCHIVE feature, under which an archive that is listed twice is loaded twice.
list(TRANSFORM libraries REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE archives)
target_link_options(embed PRIVATE LINKER:--whole-archive ${archives} LINKER:--no-whole-archive)
