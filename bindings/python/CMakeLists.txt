# The module is for the `python3` on PATH, which is also the one that ./dev makes build/venv with.
set(Python_FIND_UNVERSIONED_NAMES FIRST)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
Python_add_library(stowage_python MODULE WITH_SOABI ${sources})
stowage_configure(stowage_python)
target_link_libraries(stowage_python PRIVATE
  absl::flat_hash_map fmt::fmt pybind11::headers Threads::Threads
  stowage::catalog stowage::core stowage::manifests stowage::report stowage::sim stowage::text)
target_compile_definitions(stowage_python PRIVATE STOWAGE_VERSION="${PROJECT_VERSION}")
# Other modules of a process may hold another Abseil, fmt or Stowage, so this one exports only its entry point.
target_link_options(stowage_python PRIVATE LINKER:--as-needed
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)

# With PYTHONPATH=BUILD/python, `import stowage` finds the module there, and the rest in the source tree.
set(package ${stowage_BINARY_DIR}/python/stowage)
set_target_properties(stowage_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden)
if(SKBUILD)
  install(TARGETS stowage_python LIBRARY DESTINATION stowage COMPONENT python)
else()
  file(MAKE_DIRECTORY ${package})
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/stowage stowage/*.py stowage/*.pyi stowage/py.typed)
  foreach(file IN LISTS files)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/stowage/${file} ${package}/${file} SYMBOLIC)
  endforeach()
endif()

# An interpreter without the sanitizers could not load it. clang-tidy still finds its sources.
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  set_target_properties(stowage_python PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
